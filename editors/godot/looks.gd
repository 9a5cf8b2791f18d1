@tool
extends RefCounted
## How a MeshInstance3D is drawn, and whether a MultiMesh could draw it so.

const PARAMETER := "instance_shader_parameters/"
const BLENDS := "it blends by alpha, and a MultiMesh does not sort its instances"

static var _names: Array[StringName] = _stored_names(["VisualInstance3D", "GeometryInstance3D"])
static var _comment := RegEx.create_from_string(r"//.*|/\*[\s\S]*?\*/")
static var _include := RegEx.create_from_string(r"#include\s*\x22(.+?)\x22")
static var _parameter := RegEx.create_from_string(
	r"\binstance\s+uniform\s+(?:\w+\s+)+?(\w+)\s*[:=;]"
)
## Only in the vertex function is MODEL_MATRIX an instance's with every renderer.
static var _of_the_node := RegEx.create_from_string(
	r"NODE_POSITION_|INSTANCE_ID|\bvoid\s+fragment\b(?:(?!\bvoid\b)[\s\S])*?MODEL_MATRIX"
)

var _shaders: Dictionary[Shader, Dictionary] = {}


## The properties that set its look, and that a MultiMeshInstance3D has too.
func of(node: MeshInstance3D) -> Dictionary:
	var chosen := {}
	for property in _names:
		if (
			node.get(property)
			!= ClassDB.class_get_property_default_value("MeshInstance3D", property)
		):
			chosen[property] = node.get(property)
	for material in _materials(node):
		for parameter: String in _facts_of(material).get("parameters", []):
			var value: Variant = node.get_instance_shader_parameter(parameter)
			if value != null:
				chosen[PARAMETER + parameter] = value
	return chosen


static func give(batch: MultiMeshInstance3D, looks: Dictionary) -> void:
	for property: String in looks:
		if property.begins_with(PARAMETER):
			batch.set_instance_shader_parameter(property.trim_prefix(PARAMETER), looks[property])
		else:
			batch.set(property, looks[property])


func why_a_batch_differs(node: MeshInstance3D) -> String:
	if range(node.get_surface_override_material_count()).any(node.get_surface_override_material):
		return "a MultiMesh cannot override the material of one surface"
	if node.visibility_range_begin or node.visibility_range_end:
		return "it has a visibility range, which a MultiMesh has only as a whole"
	if node.custom_aabb:
		return "it has a custom AABB, which a MultiMesh has only as a whole"
	var materials := _materials(node)
	if node.transparency or materials.any(_blends):
		return BLENDS
	if materials.any(func(it: Material) -> bool: return _facts_of(it).get("reads_node", false)):
		return "its shader tells nodes apart, which it could not do in a MultiMesh"
	return ""


static func _stored_names(classes: Array[StringName]) -> Array[StringName]:
	var names: Array[StringName] = []
	for kind in classes:
		for property in ClassDB.class_get_property_list(kind, true):
			if property.usage & PROPERTY_USAGE_STORAGE:
				names.append(property.name)
	return names


static func _materials(node: MeshInstance3D) -> Array[Material]:
	var all: Array[Material] = []
	var surfaces := range(node.mesh.get_surface_count() if node.mesh else 0)
	for material: Material in surfaces.map(node.get_active_material) + [node.material_overlay]:
		while material and material not in all:
			all.append(material)
			material = material.next_pass
	return all


static func _blends(material: Material) -> bool:
	return (
		material is BaseMaterial3D
		and material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA
		and material.blend_mode == BaseMaterial3D.BLEND_MODE_MIX
	)


func _facts_of(material: Material) -> Dictionary:
	var shader: Shader = material.shader if material is ShaderMaterial else null
	if shader and not _shaders.has(shader):
		var code := _whole_code(shader, {})
		var parameters := _parameter.search_all(code).map(
			func(found: RegExMatch) -> String: return found.get_string(1)
		)
		_shaders[shader] = {"parameters": parameters, "reads_node": !!_of_the_node.search(code)}
	return _shaders[shader] if shader else {}


## Of a Shader or a ShaderInclude, with what it includes and without comments.
static func _whole_code(source: Resource, seen: Dictionary) -> String:
	seen[source] = true
	var code := ""
	# A path may hold two slashes, so includes come out before comments do.
	var end := 0
	for found in _include.search_all(source.code):
		var path := found.get_string(1)
		if path.is_relative_path():
			path = source.resource_path.get_slice("::", 0).get_base_dir().path_join(path)
		var included := load(path) as ShaderInclude if ResourceLoader.exists(path) else null
		code += source.code.substr(end, found.get_start() - end)
		code += _whole_code(included, seen) if included and not seen.has(included) else ""
		end = found.get_end()
	return _comment.sub(code + source.code.substr(end), " ", true)
