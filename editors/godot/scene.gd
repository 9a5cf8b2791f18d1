@tool
extends RefCounted
## Describes the edited scene to the server, a little in each frame.

const Facts := preload("facts.gd")
const Meshes := preload("meshes.gd")
const Mirror := preload("mirror.gd")
const Record := preload("record.gd")
const MATRIX_FLOATS := 12

var root: Node
var facts: Facts
var _mirror: Mirror
var _meshes: Meshes
## The scan in progress: the nodes that it has found, and how many are noted and described.
var _nodes: Array = []
var _noted := 0
var _described := 0
var _next_facts: Facts
var _seen := {}


func _init(edited: Node, mirror: Mirror) -> void:
	root = edited
	_mirror = mirror
	_meshes = Meshes.new(mirror)


static func key_of(node: Node) -> String:
	return str(node.get_instance_id())


## Relative to its parent, also where Godot cuts the chain of transforms.
static func placing(node: Node) -> Transform3D:
	var parent := node.get_parent() as Node3D
	if node is Node3D and not node.top_level:
		return node.transform
	var own: Transform3D = node.global_transform if node is Node3D else Transform3D()
	if parent and parent.global_basis.determinant():
		return parent.global_transform.affine_inverse() * own
	return own


static func stride_of(multimesh: MultiMesh) -> int:
	return MATRIX_FLOATS + 4 * (int(multimesh.use_colors) + int(multimesh.use_custom_data))


func is_scanning() -> bool:
	return not _nodes.is_empty()


func begin_scan() -> void:
	_nodes = [root]
	_noted = 0
	_described = 0
	_next_facts = Facts.new(root)
	_seen = {}


func go_on_scanning(deadline: int) -> void:
	while _described < _nodes.size() and Time.get_ticks_usec() < deadline:
		var is_noting := _noted < _nodes.size()
		var node: Variant = _nodes[_noted if is_noting else _described]
		var is_here: bool = is_instance_valid(node) and (node == root or root.is_ancestor_of(node))
		if is_noting:
			_noted += 1
			if is_here:
				_next_facts.note(node)
				_nodes.append_array(node.get_children())
		else:
			_described += 1
			facts = _next_facts
			if is_here and (node == root or _is_wanted(node)):
				_describe(node)
	if _nodes and _described == _nodes.size():
		_nodes = []
		_mirror.keep_only(_seen)


## Tells of a node that is being dragged, without waiting for a scan.
func follow(node: Node) -> void:
	var known: Dictionary = _mirror.objects.get(key_of(node), {})
	if known and node != root and known.parent == key_of(node.get_parent()):
		_mirror.put(known.merged({"transform": _columns(placing(node))}, true))


## The others are only noted, for what their scripts and paths refer to.
func _is_wanted(node: Node) -> bool:
	return not Facts.is_apart(node) and _seen.has(key_of(node.get_parent()))


static func _columns(transform: Transform3D) -> Dictionary:
	var at := Projection(
		transform if transform.is_finite() else Transform3D(Basis() * 0, Vector3.ZERO)
	)
	var numbers := PackedVector4Array([at.x, at.y, at.z, at.w]).to_byte_array()
	return {"matrix": numbers.to_float32_array()}


func _put(described: Dictionary) -> void:
	_seen[described.key] = true
	_mirror.put(described)


func _describe(node: Node) -> void:
	var described := {
		"key": key_of(node),
		"name": String(node.name),
		"parent": null if node == root else key_of(node.get_parent()),
		"transform": _columns(placing(node)),
		"flags": facts.flags(node),
		"properties": facts.properties(node),
	}
	Record.describe(node, described)
	if node is MeshInstance3D and node.mesh:
		described.mesh = _meshes.put(node.mesh, node.mesh, node)
	elif node is MultiMeshInstance3D and node.multimesh and node.multimesh.mesh:
		_add_instances(described, node)
	elif node is CSGShape3D and node.is_root_shape() and node.get_meshes():
		described.mesh = _meshes.put(node, node.get_meshes()[1], node)
	elif node is CollisionShape3D and node.shape and node.get_parent() is StaticBody3D:
		described.mesh = _meshes.put(node.shape, node.shape.get_debug_mesh())
	elif _is_terrain_add_on(node):
		described.mesh = described.key
		if not _mirror.meshes.has(described.key):
			_mirror.put_mesh({"key": described.key, "unread": "an add-on draws this terrain"})
	_put(described)
	if node is GridMap:
		_describe_cells(node)


func _add_instances(described: Dictionary, node: MultiMeshInstance3D) -> void:
	var multimesh := node.multimesh
	if multimesh.transform_format == MultiMesh.TRANSFORM_3D:
		var buffer := multimesh.buffer
		if multimesh.visible_instance_count >= 0:
			buffer = buffer.slice(0, multimesh.visible_instance_count * stride_of(multimesh))
		described.mesh = _meshes.put(multimesh.mesh, multimesh.mesh, node)
		described.instances = {"rows": buffer.to_byte_array(), "stride": stride_of(multimesh)}
		var path := multimesh.resource_path.get_slice("::", 0)
		if path and path != root.scene_file_path:
			described.properties.locked = "its instances are stored in %s" % path


func _describe_cells(grid: GridMap) -> void:
	var cells := grid.get_meshes()
	var rows_by_mesh := {}
	for at in range(0, cells.size(), 2):
		var rows: Array = rows_by_mesh.get_or_add(cells[at + 1], [])
		var cell: Transform3D = cells[at]
		for axis in 3:
			rows.append_array(
				[cell.basis.x[axis], cell.basis.y[axis], cell.basis.z[axis], cell.origin[axis]]
			)
	for mesh: Mesh in rows_by_mesh:
		var rows := PackedFloat32Array(rows_by_mesh[mesh]).to_byte_array()
		var described := {"key": "%s/%d" % [key_of(grid), mesh.get_instance_id()]}
		described.merge({"name": Meshes.name_of(mesh), "parent": key_of(grid)})
		described.mesh = _meshes.put(mesh, mesh)
		described.instances = {"rows": rows, "stride": MATRIX_FLOATS}
		described.properties = {"locked": "it is a cell of a GridMap"}
		_put(described)


## These draw through the rendering server, and have no mesh to ask for.
static func _is_terrain_add_on(node: Node) -> bool:
	var script: Script = node.get_script()
	var kind := (script.resource_path if script else "") + node.get_class()
	var is_add_on := kind.begins_with("res://addons/") or not script
	return node is Node3D and is_add_on and kind.containsn("terrain") and not node.get_child_count()
