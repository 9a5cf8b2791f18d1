# The crowd in Godot, built the usual way: one scene, with its AnimationPlayer, for each fox, and
# a grown, front-culled, unshaded next pass for the outline. Reads job.json; prints the median frame.
extends SceneTree

var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
var times: Array[float] = []
var last := 0


func vector(parts: Array) -> Vector3:
	return Vector3(parts[0], parts[1], parts[2])


func _initialize() -> void:
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
	root.msaa_3d = Viewport.MSAA_4X if job.antialias else Viewport.MSAA_DISABLED
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_file(job.fox, state)
	var model := document.generate_scene(state)
	if not job.lit:
		state.get_materials()[0].shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	if job.outline > 0:
		var ink := StandardMaterial3D.new()
		ink.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
		ink.albedo_color = Color.BLACK
		ink.cull_mode = BaseMaterial3D.CULL_FRONT
		ink.grow = true
		ink.grow_amount = job.outline
		state.get_materials()[0].next_pass = ink
	var packed := PackedScene.new()
	packed.pack(model)
	model.free()
	for place: Dictionary in job.places:
		var fox: Node3D = packed.instantiate()
		fox.position = vector(place.at)
		root.add_child(fox)
		var player: AnimationPlayer = fox.get_node("AnimationPlayer")
		player.get_animation("Run").loop_mode = Animation.LOOP_LINEAR
		player.play("Run")
		player.seek(place.phase)

	var camera := Camera3D.new()
	camera.keep_aspect = Camera3D.KEEP_WIDTH
	camera.fov = job.fov
	camera.near = 10
	camera.far = 10000
	camera.look_at_from_position(vector(job.eye), vector(job.target))
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color("c9d6e2")
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color(0.6, 0.6, 0.6)
	root.add_child(camera)
	if not job.lit:
		return
	var sun := DirectionalLight3D.new()
	sun.look_at_from_position(Vector3(-0.28, 0.76, 0.58), Vector3.ZERO)
	root.add_child(sun)


func _process(_delta: float) -> bool:
	var now := Time.get_ticks_usec()
	times.append((now - last) / 1000.0)
	last = now
	if times.size() < job.warm_up + job.frames:
		return false
	times = times.slice(job.warm_up)
	times.sort()
	root.get_texture().get_image().save_png(job.picture)
	print("RESULT ", JSON.stringify({
		"milliseconds": times[times.size() / 2],
		"draw_calls": int(Performance.get_monitor(Performance.RENDER_TOTAL_DRAW_CALLS_IN_FRAME)),
		"adapter": RenderingServer.get_video_adapter_name(),
		"method": RenderingServer.get_current_rendering_method(),
	}))
	return true
