@tool
extends RefCounted
## Carries the server's repairs out in the edited scene, as one undo step.

const Mirror := preload("mirror.gd")
const Record := preload("record.gd")
const Scene := preload("scene.gd")

var _undo := EditorInterface.get_editor_undo_redo()
var _root: Node
var _mirror: Mirror
## What is to be set, gathered so that each property changes once.
var _buffers: Dictionary[MultiMeshInstance3D, PackedFloat32Array] = {}
var _records: Dictionary[Node, Dictionary] = {}
var _added: Dictionary[String, Node] = {}
## By parent, the present indices of the children that earlier edits take from it, ascending.
var _taken: Dictionary[Node, Array] = {}


func _init(root: Node, mirror: Mirror) -> void:
	_root = root
	_mirror = mirror


static func transform_of(placing: Dictionary) -> Transform3D:
	if placing.has("matrix"):
		var columns := PackedFloat32Array(placing.matrix).to_byte_array().to_vector4_array()
		return Transform3D(Projection(columns[0], columns[1], columns[2], columns[3]))
	var parts := PackedFloat32Array(placing.translation + placing.rotation + placing.scale)
	return _composed(parts.slice(0, 3), parts.slice(3, 7), parts.slice(7), 0)


static func set_rows(buffer: PackedFloat32Array, first: int, transform: Transform3D) -> void:
	for row in 3:
		for column in 4:
			var source: Vector3 = transform.basis[column] if column < 3 else transform.origin
			buffer[first + 4 * row + column] = source[row]


## The scene must be as the mirror has it.
func apply(title: String, edits: Array) -> void:
	_undo.create_action(title, UndoRedo.MERGE_DISABLE, _root, true)
	for edit: Dictionary in edits:
		var node: Node = _added.get(edit.id, _mirror.node_of(edit.id))
		var index: String = edit.id.get_slice(":", 1) if ":" in edit.id else ""
		match edit.op:
			"move" when index:
				_move_instance(node, index.to_int(), transform_of(edit.transform))
			"move":
				_move(node, transform_of(edit.transform))
			"moveInstances":
				_move_instances(node, edit.instances)
			"setSeat":
				Record.set_seat(_record(node), index, edit.seat)
			"setBaseName":
				_record(node).id = edit.name
			"remove":
				remove(node)
			"add":
				_added[edit.id] = Node3D.new()
				add(_added[edit.id], edit)
			"reparent":
				_undo.add_do_method(node, &"reparent", _parent_of(edit))
				_put_back_in_order(node)
				_undo.add_undo_method(node, &"reparent", node.get_parent())
	for node in _buffers:
		# Another node may share the MultiMesh, and must not move.
		var moved: MultiMesh = node.multimesh.duplicate()
		moved.buffer = _buffers[node]
		set_property(node, &"multimesh", moved)
	for node in _records:
		_undo.add_do_method(node, &"set_meta", Record.NAME, _records[node])
		if node.has_meta(Record.NAME):
			_undo.add_undo_method(node, &"set_meta", Record.NAME, node.get_meta(Record.NAME))
		else:
			_undo.add_undo_method(node, &"remove_meta", Record.NAME)
	_undo.commit_action()


func set_property(node: Node, property: StringName, value: Variant) -> void:
	_undo.add_do_property(node, property, value)
	_undo.add_undo_property(node, property, node.get(property))


func add(node: Node3D, edit: Dictionary) -> void:
	node.name = edit.name
	node.transform = transform_of(edit.transform)
	_undo.add_do_method(_parent_of(edit), &"add_child", node, true)
	_undo.add_do_method(node, &"set_owner", _root)
	_undo.add_do_reference(node)
	_undo.add_undo_method(_parent_of(edit), &"remove_child", node)


func remove(node: Node) -> void:
	# The steps of an undo run backwards.
	for owned in node.find_children("*", "", true, false) + [node]:
		if owned.owner == _root:
			_undo.add_undo_method(owned, &"set_owner", _root)
	_put_back_in_order(node)
	_undo.add_undo_method(node.get_parent(), &"add_child", node)
	_undo.add_undo_reference(node)
	_undo.add_do_method(node.get_parent(), &"remove_child", node)


func _put_back_in_order(node: Node) -> void:
	var taken: Array = _taken.get_or_add(node.get_parent(), [])
	var earlier := taken.bsearch(node.get_index())
	taken.insert(earlier, node.get_index())
	_undo.add_undo_method(node.get_parent(), &"move_child", node, node.get_index() - earlier)


func _parent_of(edit: Dictionary) -> Node:
	return _added.get(edit.parent, _mirror.node_of(edit.parent)) if edit.has("parent") else _root


func _record(node: Node) -> Dictionary:
	if not _records.has(node):
		_records[node] = Record.of(node)
	return _records[node]


func _move(node: Node3D, to: Transform3D) -> void:
	var placing := Scene.placing(node)
	if placing != node.transform:
		to = node.transform * placing.affine_inverse() * to
	set_property(node, &"transform", to)


func _move_instance(node: MultiMeshInstance3D, index: int, to: Transform3D) -> void:
	if not _buffers.has(node):
		_buffers[node] = node.multimesh.buffer.duplicate()
	set_rows(_buffers[node], index * Scene.stride_of(node.multimesh), to)


func _move_instances(node: MultiMeshInstance3D, poses: Dictionary) -> void:
	var slots := Marshalls.base64_to_raw(poses.slots.base64).to_int32_array()
	var parts := ["translations", "rotations", "scales"].map(
		func(part: String) -> PackedFloat32Array:
			return Marshalls.base64_to_raw(poses[part].base64).to_float32_array()
	)
	for at in slots.size():
		_move_instance(node, slots[at], _composed(parts[0], parts[1], parts[2], at))


static func _composed(
	places: PackedFloat32Array, turns: PackedFloat32Array, sizes: PackedFloat32Array, at: int
) -> Transform3D:
	var turn := Quaternion(turns[4 * at], turns[4 * at + 1], turns[4 * at + 2], turns[4 * at + 3])
	var size := Vector3(sizes[3 * at], sizes[3 * at + 1], sizes[3 * at + 2])
	var place := Vector3(places[3 * at], places[3 * at + 1], places[3 * at + 2])
	return Transform3D(Basis(turn.normalized()) * Basis.from_scale(size), place)
