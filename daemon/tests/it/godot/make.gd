# Saves what only Godot can say the spelling of: a compressed mesh, and some awkward numbers.
extends SceneTree


func _initialize() -> void:
	var sphere := SphereMesh.new()
	sphere.height = 3.0
	var mesh := ArrayMesh.new()
	for flags: int in [Mesh.ARRAY_FLAG_COMPRESS_ATTRIBUTES, 0]:
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, sphere.get_mesh_arrays(), [], {}, flags)
	ResourceSaver.save(mesh, "res://egg.tres")
	print("NORMALS ", JSON.stringify(mesh.surface_get_arrays(0)[Mesh.ARRAY_NORMAL].to_byte_array().to_float32_array()))
	for number: String in OS.get_cmdline_user_args():
		print("RESULT ", var_to_str(Vector3(0, number.to_float(), 0)))
	quit()
