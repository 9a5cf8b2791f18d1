@tool
extends RefCounted
## Sends each mesh when it is new or has changed.

const Mirror := preload("mirror.gd")

var _mirror: Mirror
## By key, the instance id of the mesh that was sent, unless that has changed since.
var _sent: Dictionary[String, int] = {}


func _init(mirror: Mirror) -> void:
	_mirror = mirror


## `source` is what the mesh is made from, which lasts when the mesh is made anew.
## Gives the mesh's key.
func put(source: Object, mesh: Mesh, drawer: GeometryInstance3D = null) -> String:
	var materials: Array[Material] = []
	for surface in mesh.get_surface_count():
		var material := mesh.surface_get_material(surface)
		if drawer is MeshInstance3D:
			material = drawer.get_active_material(surface)
		materials.append(
			drawer.material_override if drawer and drawer.material_override else material
		)
	var names := materials.map(name_of)
	var key := "%d %s" % [source.get_instance_id(), names]
	if _sent.get(key) != mesh.get_instance_id() or not _mirror.meshes.has(key):
		_sent[key] = mesh.get_instance_id()
		if not mesh.changed.is_connected(_forget):
			mesh.changed.connect(_forget, CONNECT_APPEND_SOURCE_OBJECT)
		var described := {"key": key, "name": name_of(mesh), "materials": names}
		described.doubleSided = materials.any(_shows_its_back)
		_mirror.put_mesh(described.merged(_triangles(mesh)))
	return key


static func name_of(resource: Resource) -> String:
	if resource == null:
		return ""
	if resource.resource_name or resource.is_built_in():
		return resource.resource_name
	return resource.resource_path.get_file().get_basename()


func _forget(mesh: Mesh) -> void:
	while _sent.find_key(mesh.get_instance_id()):
		_sent.erase(_sent.find_key(mesh.get_instance_id()))


static func _shows_its_back(material: Material) -> bool:
	if material is ShaderMaterial and material.shader:
		return "cull_disabled" in material.shader.code
	return material is BaseMaterial3D and material.cull_mode == BaseMaterial3D.CULL_DISABLED


static func _triangles(mesh: Mesh) -> Dictionary:
	var positions := PackedVector3Array()
	var indices := PackedInt32Array()
	var materials := PackedInt32Array()
	for surface in mesh.get_surface_count():
		var arrays := mesh.surface_get_arrays(surface)
		var is_solid: bool = (
			mesh is not ArrayMesh
			or mesh.surface_get_primitive_type(surface) == Mesh.PRIMITIVE_TRIANGLES
		)
		if not (is_solid and arrays and arrays[Mesh.ARRAY_VERTEX] is PackedVector3Array):
			continue
		var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
		var given: Variant = arrays[Mesh.ARRAY_INDEX]
		var corners := PackedInt32Array(given if given else range(vertices.size()))
		@warning_ignore("integer_division")
		var count := corners.size() / 3
		corners.resize(3 * count)
		var first := positions.size()
		for at in corners.size() if first else 0:
			corners[at] += first
		var own := PackedInt32Array()
		own.resize(count)
		own.fill(surface)
		positions += vertices
		indices += corners
		materials += own
	return {
		"positions": positions.to_byte_array(),
		"indices": indices.to_byte_array(),
		"materialIndices": materials.to_byte_array(),
		"clockwise": true,
	}
