# Prints how many milliseconds it takes to load a scene, and then to make its nodes.
extends SceneTree


func _initialize() -> void:
	var start := Time.get_ticks_usec()
	var packed: PackedScene = load(OS.get_cmdline_user_args()[0])
	var loaded := Time.get_ticks_usec()
	var scene := packed.instantiate()
	print("RESULT ", (loaded - start) / 1000.0, " ", (Time.get_ticks_usec() - loaded) / 1000.0)
	scene.free()
	quit()
