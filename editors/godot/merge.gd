@tool
extends "edits.gd"
## Carries a merge out as one undo step. The originals stay, hidden, so nothing is lost.

const Facts := preload("facts.gd")


func carry_out(report: Dictionary, facts: Facts) -> void:
	_undo.create_action("Merge Repeated Meshes", UndoRedo.MERGE_DISABLE, _root, true)
	var merged: Dictionary[Node, bool] = {}
	var placed: Dictionary[Node, Transform3D] = {}
	for edit: Dictionary in report.edits:
		var sources: Array[MeshInstance3D] = []
		var members: String = edit.batchOf.base64
		for id in Marshalls.base64_to_raw(members).to_int32_array() if members else []:
			sources.append(_mirror.node_of(str(id)))
			merged[sources[-1]] = true
		var batch := MultiMeshInstance3D.new() if sources else Node3D.new()
		var parent := _parent_of(edit)
		_added[edit.id] = batch
		if parent.is_inside_tree():
			placed[parent] = parent.global_transform if parent is Node3D else Transform3D()
			_open_up(parent, facts)
		placed[batch] = placed[parent] * transform_of(edit.transform)
		if sources:
			_fill(batch, sources, placed[batch].affine_inverse())
			Facts.Looks.give(batch, facts.looks.of(sources[0]))
		add(batch, edit)
	var hidden := {}
	for source in merged:
		# An instanced scene that is merged whole is hidden whole, and stays closed.
		var handle := facts.handle_of(source)
		var inside := handle.find_children("*", "", true, false) + [handle]
		var is_whole: bool = (
			not placed.has(handle)
			and not placed.keys().any(handle.is_ancestor_of)
			and inside.all(facts.is_plain)
			and inside.all(
				func(node: Node) -> bool: return node is not MeshInstance3D or merged.has(node)
			)
		)
		if not is_whole:
			_open_up(source, facts)
		hidden[handle if is_whole else source] = true
	for node: Node in hidden:
		set_property(node, &"visible", false)
	_undo.commit_action()


func _fill(
	batch: MultiMeshInstance3D, sources: Array[MeshInstance3D], to_batch: Transform3D
) -> void:
	var buffer := PackedFloat32Array()
	buffer.resize(Scene.MATRIX_FLOATS * sources.size())
	for at in sources.size():
		set_rows(buffer, Scene.MATRIX_FLOATS * at, to_batch * sources[at].global_transform)
	batch.multimesh = MultiMesh.new()
	batch.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	batch.multimesh.instance_count = sources.size()
	batch.multimesh.mesh = sources[0].mesh
	batch.multimesh.buffer = buffer


## Makes the instanced scenes round a node editable, so that a change to it is saved.
func _open_up(node: Node, facts: Facts) -> void:
	while not facts.is_editable(node) and node.owner:
		if not _root.is_editable_instance(node.owner):
			_undo.add_do_method(_root, &"set_editable_instance", node.owner, true)
			_undo.add_undo_method(_root, &"set_editable_instance", node.owner, false)
		node = node.owner
