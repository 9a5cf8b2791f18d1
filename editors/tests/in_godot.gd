@tool
extends EditorPlugin
## Edits scenes as an artist would, and presses the dock's buttons. in_godot.py starts it.

var plugin: EditorPlugin
var root: Node3D
var pine := CylinderMesh.new()


func _ready() -> void:
	await get_tree().create_timer(0.5).timeout
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	for sibling in get_parent().get_children():
		if sibling is EditorPlugin and "dock" in sibling:
			plugin = sibling
	var tabs := plugin.dock.find_parent("DockSlot*") as TabContainer
	tabs.current_tab = tabs.get_tab_count() - 1
	pine.top_radius = 0.0
	ResourceSaver.save(pine, "res://cone.res")
	pine = load("res://cone.res")
	await lowering_csg_ground_is_found_fixed_and_undone()
	await instances_are_fixed_and_keep_their_colours()
	await an_instanced_scene_moves_whole()
	await what_is_accepted_is_saved()
	await merging_keeps_every_mesh_in_its_place()
	await merging_leaves_what_would_look_or_act_otherwise()
	await merging_hides_no_more_of_an_instance_than_it_draws()
	await the_dock_says_what_was_checked()
	await a_copy_is_deleted_only_if_nothing_goes_with_it()
	await a_pickup_is_not_moved()
	await a_dead_or_missing_program_is_named()
	print("ALL DONE")
	get_tree().quit()


func expect(found: Variant, wanted: Variant) -> void:
	if str(found) != str(wanted):
		print(
			"FAILED: ", found, " is not ", wanted, " ", get_stack(), " ", plugin.dock.outcome.text
		)


func add(node: Node3D, title: String, at: Vector3, parent: Node = null) -> Node3D:
	node.name = title
	node.position = at
	(parent if parent else root).add_child(node)
	node.owner = root
	return node


func plant(title: String, at: Vector3, parent: Node = null) -> Node3D:
	var node := MeshInstance3D.new()
	node.mesh = pine
	return add(node, title, at, parent)


func pack(path: String) -> void:
	var packed := PackedScene.new()
	packed.pack(root)
	ResourceSaver.save(packed, path)
	root.free()


func begin(ground: Node3D = null) -> void:
	root = Node3D.new()
	root.name = "Level"
	if not ground:
		ground = MeshInstance3D.new()
		ground.mesh = PlaneMesh.new()
		ground.mesh.size = Vector2(100, 100)
	add(ground, "Terrain", ground.position)


func open(path: String) -> void:
	pack(path)
	EditorInterface.open_scene_from_path(path)
	await frames()
	root = EditorInterface.get_edited_scene_root()


func frames() -> void:
	for _frame in 4:
		await get_tree().process_frame


func change(object: Object, property: StringName, value: Variant) -> void:
	get_undo_redo().create_action("Change", UndoRedo.MERGE_DISABLE, root)
	get_undo_redo().add_do_property(object, property, value)
	get_undo_redo().add_undo_property(object, property, object.get(property))
	get_undo_redo().commit_action()


func undo() -> void:
	var menus := EditorInterface.get_base_control().find_children("Scene", "PopupMenu", true, false)
	var menu: PopupMenu = menus.filter(func(it): return it.get_parent() is MenuBar)[0]
	for item in menu.item_count:
		if menu.get_item_text(item).begins_with("Undo"):
			menu.id_pressed.emit(menu.get_item_id(item))


func rows() -> Array:
	await frames()
	while plugin.mirror and (not plugin.is_current() or plugin.dock.outcome.text == "Working..."):
		await frames()
	await frames()
	var list: ItemList = plugin.dock.list
	var all := range(list.item_count).map(list.get_item_text)
	all.sort()
	return all


func press(button: String, row := -1) -> void:
	await rows()
	if row >= 0:
		plugin.dock.list.select(row)
		plugin.dock.list.multi_selected.emit(row, true)
		await frames()
	expect(plugin.dock.buttons[button].disabled, false)
	plugin.dock.buttons[button].pressed.emit()
	await rows()


func lowering_csg_ground_is_found_fixed_and_undone() -> void:
	var ground := CSGBox3D.new()
	ground.size = Vector3(100, 4, 100)
	ground.position.y = -2
	begin(ground)
	plant("Pine é", Vector3(0, 1, 0))
	plant("Fir", Vector3(5, 1, 0)).rotation.y = 1
	await open("res://csg.tscn")
	expect(await rows(), [])
	expect(plugin.dock.status.text, "No findings")
	change(root.get_node("Terrain"), &"size", Vector3(100, 2, 100))
	var floating := ["Fir floats 1.00 m above the ground", "Pine é floats 1.00 m above the ground"]
	expect(await rows(), floating)
	await press("Fix All")
	expect([await rows(), root.get_node("Fir").position], [[], Vector3(5, 0, 0)])
	expect(is_equal_approx(root.get_node("Fir").rotation.y, 1), true)
	undo()
	expect([await rows(), root.get_node("Fir").position], [floating, Vector3(5, 1, 0)])
	undo()
	expect(await rows(), [])
	# A drag is no undo step until it ends.
	EditorInterface.get_selection().add_node(root.get_node("Fir"))
	root.get_node("Fir").position.y = 3
	expect(await rows(), ["Fir floats 2.00 m above the ground"])


func instances_are_fixed_and_keep_their_colours() -> void:
	begin()
	var grass := MultiMeshInstance3D.new()
	grass.multimesh = MultiMesh.new()
	grass.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	grass.multimesh.use_colors = true
	grass.multimesh.instance_count = 6
	grass.multimesh.mesh = pine
	var buffer := func(heights: Array) -> PackedFloat32Array:
		var floats := PackedFloat32Array()
		for at in heights.size():
			floats.append_array([1, 0, 0, 3 * at, 0, 1, 0, heights[at], 0, 0, 1, 0, 0.5, at, 0, 1])
		return floats
	grass.multimesh.buffer = buffer.call([1, 3, 1, 4, 1, 1])
	add(grass, "Pines", Vector3.ZERO)
	await open("res://instances.tscn")
	expect((await rows()).size(), 2)
	await press("Fix All")
	expect(await rows(), [])
	expect(root.get_node("Pines").multimesh.buffer, buffer.call([1, 1, 1, 1, 1, 1]))
	undo()
	expect((await rows()).size(), 2)
	await press("Fix", 0)
	expect(root.get_node("Pines").multimesh.buffer, buffer.call([1, 3, 1, 1, 1, 1]))


func an_instanced_scene_moves_whole() -> void:
	root = Node3D.new()
	root.name = "Thing"
	plant("Pine", Vector3(0, 1, 0))
	pack("res://prefab.tscn")
	begin()
	for at in 3:
		var copy: Node3D = load("res://prefab.tscn").instantiate(
			PackedScene.GEN_EDIT_STATE_INSTANCE
		)
		add(copy, "Thing%d" % at, Vector3(4 * at, 2 * int(at == 1), 0))
	await open("res://prefabs.tscn")
	expect(await rows(), ["Thing1 floats 2.00 m above the ground"])
	await press("Fix", 0)
	expect(EditorInterface.get_selection().get_selected_nodes(), [root.get_node("Thing1")])
	expect([await rows(), root.get_node("Thing1").position], [[], Vector3(4, 0, 0)])
	await press("Merge")
	expect(plugin.dock.outcome.text, "Made 1 batches. Draw calls: 4 before, 2 after.")
	expect([root.get_node("Thing1").visible, root.get_node("Thing1/Pine").visible], [false, true])


func what_is_accepted_is_saved() -> void:
	# The command, which checks this scene afterwards, cannot read a binary resource.
	pine = pine.duplicate()
	begin()
	for at in 4:
		plant("Pine%d" % at, Vector3(4 * at, [4, 3, 1, 1][at], 0))
	await open("res://accepted.tscn")
	await press("Accept", 0)
	expect(await rows(), ["Pine1 floats 2.00 m above the ground"])
	undo()
	expect([(await rows()).size(), root.get_node("Pine0").has_meta("levelwright")], [2, false])
	await press("Accept", 0)
	expect(root.get_node("Pine0").position.y, 4.0)
	var packed := PackedScene.new()
	packed.pack(root)
	ResourceSaver.save(packed, "res://accepted.tscn")


func drawn() -> Array:
	var all := []
	for node in root.find_children("*", "GeometryInstance3D", true, false):
		var locals := [Transform3D()]
		if node is MultiMeshInstance3D:
			var it: PackedFloat32Array = node.multimesh.buffer
			locals = range(0, it.size(), 12).map(
				func(at):
					var axes := range(at, at + 4).map(
						func(x): return Vector3(it[x], it[x + 4], it[x + 8])
					)
					return Transform3D(axes[0], axes[1], axes[2], axes[3])
			)
		for local in locals if node.is_visible_in_tree() else []:
			var at: Transform3D = node.global_transform * local
			var numbers := [at.basis.x, at.basis.y, at.basis.z, at.origin]
			all.append(
				[numbers.map(func(it): return Vector3i((it * 1000).round())), node.cast_shadow]
			)
	all.sort()
	return all


func merging_keeps_every_mesh_in_its_place() -> void:
	begin()
	var group := add(Node3D.new(), "Yard", Vector3(3, 0, 1))
	group.rotation.y = 0.5
	for at in 16:
		var post := plant("Post%d" % at, Vector3(2 * at, 1, 0), group)
		post.scale.x = -1 if at in [2, 3] else 1
		post.cast_shadow = int(at not in [4, 5])
	group.get_node("Post6").add_to_group("posts", true)
	add(StaticBody3D.new(), "Body", Vector3.ZERO, group.get_node("Post7"))
	add(RemoteTransform3D.new(), "Remote", Vector3.ZERO).remote_path = "../Yard/Post8"
	var plain := Node.new()
	root.add_child(plain)
	plain.owner = root
	await open("res://yard.tscn")
	var before := drawn()
	await press("Merge")
	expect(plugin.dock.outcome.text, "Made 3 batches. Draw calls: 17 before, 7 after.")
	expect(drawn(), before)
	expect(
		[6, 7, 8, 9].map(func(at): return root.get_node("Yard/Post%d" % at).visible),
		[true, true, true, false]
	)
	undo()
	expect([drawn(), root.find_children("*_merged*")], [before, []])


func write(path: String, text: String) -> String:
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
	return path


func shaded(code: String) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = "shader_type spatial;\n" + code
	return material


func instance(path: String, title: String, at: Vector3) -> Node3D:
	return add(load(path).instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE), title, at)


func merging_leaves_what_would_look_or_act_otherwise() -> void:
	begin()
	write("res://place.gdshaderinc", "void vertex() { VERTEX += NODE_POSITION_WORLD; }")
	var glass := StandardMaterial3D.new()
	glass.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	var tinted := shaded(
		(
			"instance uniform vec4 tint : source_color; // INSTANCE_ID\n"
			+ "void fragment() { ALBEDO = tint.rgb; } void vertex() { UV = MODEL_MATRIX[3].xz; }"
		)
	)
	var kinds := {
		"Far": {"visibility_range_end": 10},
		"Boxed": {"custom_aabb": AABB(-Vector3.ONE, 2 * Vector3.ONE)},
		"Glass": {"material_override": glass},
		"Swaying": {"material_overlay": shaded('#include "res://place.gdshaderinc"')},
		"Spotted":
		{"material_override": shaded("void fragment() { ALBEDO = MODEL_MATRIX[3].xyz; }")},
		"Red": {"material_override": tinted},
		"Blue": {"material_override": tinted},
	}
	for kind in ["Dollar", "Format", "Sum", "Joined", "Based", "Reached", "Shown", "Plain"]:
		kinds[kind] = {}
	for kind: String in kinds:
		for at in 2:
			var post := plant(kind + str(at), Vector3(2 * at, 1, 2 * kinds.keys().find(kind)))
			for property: String in kinds[kind]:
				post.set(property, kinds[kind][property])
			if post.material_override == tinted:
				post.set_instance_shader_parameter("tint", Color(kind))
	write("res://base.gd", 'extends Node3D\nconst NAMES = ["Based0", ^"Based1:visible"]')
	var code := [
		'extends "res://base.gd"',
		"func f(n): # Not 'Plain0', and it isn't $Plain1.",
		'	return [$Dollar0, $"Dollar1", "Format%d" % n, "Sum" + n, str("Joined", n), n + "/" + n]',
	]
	root.set_script(load(write("res://level.gd", "\n".join(code))))
	var scripts := {
		Node3D.new(): 'extends Node3D\nconst PATH = "../Reached{0}"',
		Marker3D.new(): 'extends Node3D\nconst OWN_CHILD = "Plain0"',
		Control.new(): 'extends Control\nfunc f(): owner.find_child("Shown*")',
	}
	for node: Node in scripts:
		node.set_script(load(write("res://%s.gd" % node.get_class(), scripts[node])))
		root.add_child(node)
		node.owner = root
	await open("res://looks.tscn")
	await press("Merge")
	var hidden := root.get_children().filter(func(it): return not it.visible)
	expect(
		hidden.map(func(it): return it.name),
		[&"Red0", &"Red1", &"Blue0", &"Blue1", &"Plain0", &"Plain1"]
	)
	var tints := {}
	for batch in root.find_children("*", "MultiMeshInstance3D"):
		var first: Vector3 = batch.position + Vector3(0, 0, batch.multimesh.buffer[11])
		tints[kinds.keys()[roundi(first.z / 2)]] = batch.get_instance_shader_parameter("tint")
	expect([tints.get("Red"), tints.get("Blue")], [Color.RED, Color.BLUE])


func merging_hides_no_more_of_an_instance_than_it_draws() -> void:
	var scripted := Node3D.new()
	scripted.set_script(load(write("res://spawner.gd", "extends Node3D")))
	var extras := {"Hut": GridMap.new(), "Nest": scripted}
	for title: String in extras:
		root = Node3D.new()
		root.name = title
		plant("Pole", Vector3(0, 1, 0))
		add(extras[title], "Extra", Vector3.ZERO)
		pack("res://%s.tscn" % title)
	begin()
	for at in 4:
		var title: String = extras.keys()[at % 2]
		instance("res://%s.tscn" % title, title + str(at), Vector3(4 * at, 0, 0))
	await open("res://huts.tscn")
	await press("Merge")
	var paths := ["Hut0/Pole", "Hut0/Extra", "Nest1/Pole", "Nest1/Extra"]
	expect(
		paths.map(func(path): return root.get_node(path).is_visible_in_tree()),
		[false, true, false, true]
	)


func status() -> Array:
	await rows()
	return [plugin.dock.status.text, plugin.dock.remarks.text.get_slice(";", 0)]


func the_dock_says_what_was_checked() -> void:
	begin()
	plant("Thing", Vector3(200, 1, 0))
	await open("res://things.tscn")
	var advice: String = "No foliage was recognised in Level. " + plugin.dock.HOW_TO_NAME
	expect(await status(), ["Nothing was checked", advice])
	write("res://levelwright.toml", 'foliage = ["Thing"]\nground = ["Terain"]')
	await press("Try Again")
	expect([await rows(), plugin.dock.status.text], [[], "A pattern matches nothing"])
	write("res://levelwright.toml", 'foliage = ["Pine*"]')
	await press("Try Again")
	var slip := 'In levelwright.toml, the foliage pattern "Pine*" matches nothing'
	expect(await status(), ["A pattern matches nothing", slip])
	DirAccess.remove_absolute("res://levelwright.toml")
	change(root.get_node("Thing"), &"name", "Pine")
	expect(await status(), ["1 finding", "Checked 1 plant."])
	await press("Accept", 0)
	expect(plugin.dock.outcome.text, "Only a plant that floats or is buried can be accepted.")


func a_copy_is_deleted_only_if_nothing_goes_with_it() -> void:
	root = StaticBody3D.new()
	root.name = "Fir"
	plant("Fir", Vector3(0, 1, 0))
	add(OmniLight3D.new(), "Glow", Vector3.UP)
	pack("res://fir.tscn")
	begin()
	var kinds := ["Plain", "Lit", "Labelled", "Grouped", "Unique", "Aimed", "Tagged", "Hulled"]
	var copies := {}
	for at in kinds.size():
		plant("Pine%d" % at, Vector3(2 * at, 1, 0))
		copies[kinds[at]] = plant("Pine " + kinds[at], Vector3(2 * at, 1, 0))
	add(OmniLight3D.new(), "Lantern", Vector3.UP, copies.Lit)
	var label := Label.new()
	copies.Labelled.add_child(label)
	label.owner = root
	copies.Grouped.add_to_group("quest", true)
	copies.Unique.unique_name_in_owner = true
	add(RemoteTransform3D.new(), "Remote", copies.Aimed.position).remote_path = "../Pine Aimed"
	plant("UCX_Hull", Vector3.ZERO, copies.Hulled).mesh = BoxMesh.new()
	copies.Tagged.set_meta("loot", 3)
	for at in 4:
		instance("res://fir.tscn", "Fir%d" % at, Vector3(4 * int(at > 1), 0, 8))
	root.get_node("Fir3").collision_layer = 2
	await open("res://copies.tscn")
	var before := root.get_children()
	plugin.dock._unsafe.button_pressed = true
	await press("Fix All")
	plugin.dock._unsafe.button_pressed = false
	var gone := before.filter(func(it): return not it.is_inside_tree())
	expect(gone.map(func(it): return it.name), [&"Pine Plain", &"Fir1"])
	expect(plugin.dock.outcome.text, "Repaired 2. Left 8: Lantern would be lost.")
	undo()
	expect(root.get_children(), before)


func a_pickup_is_not_moved() -> void:
	begin()
	var pad := add(Area3D.new(), "Pad", Vector3(0, 2, 0))
	pad.set_script(load(write("res://pad.gd", "extends Area3D")))
	plant("Mushroom", Vector3(0, 1, 0), pad)
	plant("Mushroom", Vector3(5, 2, 0))
	await open("res://pad.tscn")
	await press("Fix All")
	var heights := ["Pad/Mushroom", "Mushroom"].map(
		func(it): return root.get_node(it).global_position.y
	)
	expect(heights, [3.0, 1.0])
	expect(len(await rows()), 0)


func a_dead_or_missing_program_is_named() -> void:
	await rows()
	OS.kill(plugin.mirror.connection.process_id)
	while plugin.mirror:
		await frames()
	expect(plugin.dock.status.text, "levelwright stopped.")
	await press("Try Again")
	expect(plugin.is_current(), true)
	EditorInterface.get_editor_settings().set_setting("levelwright/program", "/no/such/program")
	await rows()
	expect("was not found" in plugin.dock.status.text, true)
