# Prints one line of JSON for each scene that is named after `--`: what Godot makes of it.
# A scene after `--resave` is packed and saved again first, as the editor would.
extends SceneTree


func _initialize() -> void:
	await process_frame
	# The corpus has no scripts, shaders or images.
	ResourceLoader.set_abort_on_missing_resources(false)
	var resaves := false
	for path: String in OS.get_cmdline_user_args():
		if path == "--resave":
			resaves = true
			continue
		printerr("SCENE ", path)
		if resaves:
			resave(path)
		print("RESULT ", JSON.stringify(describe(path)))
	quit()


func resave(path: String) -> void:
	var scene: Node = load(path).instantiate(PackedScene.GEN_EDIT_STATE_MAIN)
	var packed := PackedScene.new()
	packed.pack(scene)
	ResourceSaver.save(packed, path)
	scene.free()


func describe(path: String) -> Variant:
	var packed: PackedScene = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)
	var scene: Node = packed.instantiate() if packed else null
	if scene == null:
		return null
	var nodes: Array[Node] = scene.find_children("*", "", true, false)
	nodes.push_front(scene)
	for node: Node in nodes:
		node.set_script(null)
		if node is AnimationMixer:
			node.active = false
		if node is AnimationPlayer:
			node.autoplay = ""
	root.add_child(scene)
	var result := {"nodes": {}, "drawn": [], "colliders": 0}
	for node: Node in nodes:
		if node is Node3D:
			result.nodes[str(scene.get_path_to(node))] = numbers(node.global_transform)
			result.colliders += int(node is CollisionShape3D)
			if node.is_visible_in_tree():
				result.drawn.append_array(drawn(node, str(scene.get_path_to(node))))
	scene.free()
	return result


func drawn(node: Node3D, path: String) -> Array:
	if node is MeshInstance3D and node.mesh:
		return [{"path": path, "at": numbers(node.global_transform), "look": look(node, node.mesh)}]
	if not (node is MultiMeshInstance3D and node.multimesh and node.multimesh.mesh):
		return []
	# Without a display, `get_instance_transform` gives zeros.
	var buffer: PackedFloat32Array = node.multimesh.buffer
	var count: int = node.multimesh.instance_count
	var shown: int = node.multimesh.visible_instance_count
	var all := []
	var same := look(node, node.multimesh.mesh)
	for index: int in (shown if shown >= 0 else count) if buffer else 0:
		var row := buffer.slice(index * buffer.size() / count, index * buffer.size() / count + 12)
		var column := func(at: int) -> Vector3: return Vector3(row[at], row[at + 4], row[at + 8])
		var own := Transform3D(column.call(0), column.call(1), column.call(2), column.call(3))
		all.append({"path": path, "at": numbers(node.global_transform * own), "look": same})
	return all


var shapes := {}


# The mean of each attribute, which a wrong layout or winding would change.
func shape(mesh: Mesh, surface: int) -> Dictionary:
	var key := [mesh, surface]
	if key in shapes:
		return shapes[key]
	var arrays := mesh.surface_get_arrays(surface)
	var count: int = arrays[Mesh.ARRAY_VERTEX].size()
	var indices: Variant = arrays[Mesh.ARRAY_INDEX] if arrays[Mesh.ARRAY_INDEX] else range(count)
	var facing := 0.0
	var uv := Vector2.ZERO
	for first: int in range(0, indices.size() - 2, 3):
		var corners := [0, 1, 2].map(func(at: int) -> Variant: return arrays[0][indices[first + at]])
		if arrays[Mesh.ARRAY_NORMAL]:
			var front: Vector3 = (corners[2] - corners[0]).cross(corners[1] - corners[0])
			for at: int in 3:
				facing += front.normalized().dot(arrays[Mesh.ARRAY_NORMAL][indices[first + at]]) / 3
		for at: int in 3 if arrays[Mesh.ARRAY_TEX_UV] else 0:
			uv += arrays[Mesh.ARRAY_TEX_UV][indices[first + at]] / 3
	var faces: int = max(indices.size() / 3, 1)
	shapes[key] = {"faces": faces, "facing": facing / faces, "uv": [uv.x / faces, uv.y / faces]}
	return shapes[key]


func look(node: GeometryInstance3D, mesh: Mesh) -> Dictionary:
	var box := mesh.get_aabb()
	var surfaces := []
	for surface: int in mesh.get_surface_count():
		var material: Material = node.material_override
		if material == null:
			material = mesh.surface_get_material(surface)
			if node is MeshInstance3D:
				material = node.get_active_material(surface)
		surfaces.append({"shape": shape(mesh, surface), "material": settings(material, 3)})
	return {
		"box": [box.position.x, box.position.y, box.position.z, box.end.x, box.end.y, box.end.z],
		"surfaces": surfaces,
		"node": [node.cast_shadow, node.layers, node.gi_mode, node.transparency],
	}


var defaults := StandardMaterial3D.new()


# What sets a resource apart from a plain material.
func settings(value: Variant, depth: int) -> Variant:
	if value is Color:
		return [value.r, value.g, value.b, value.a]
	if not value is Resource:
		return {} if value == null else value if value is float else str(value).left(80)
	if value is Texture2D or value is Shader or depth == 0:
		return value.resource_path if not "::" in value.resource_path else value.get_class()
	var all := {}
	for property: Dictionary in value.get_property_list():
		var own: Variant = value.get(property.name)
		var is_kept: bool = property.usage & PROPERTY_USAGE_STORAGE and not "/extras" in property.name
		if is_kept and not own is Array and not is_same(own, defaults.get(property.name)):
			all[property.name] = settings(own, depth - 1)
	return all


func numbers(transform: Transform3D) -> Array:
	var all := []
	for column: Vector3 in [transform.basis.x, transform.basis.y, transform.basis.z, transform.origin]:
		all.append_array([column.x, column.y, column.z])
	return all
