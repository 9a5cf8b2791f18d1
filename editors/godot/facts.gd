@tool
extends RefCounted
## What the scene says of a node, beyond where it is and what it draws.

const Looks := preload("looks.gd")
const Record := preload("record.gd")
const Scripts := preload("scripts.gd")
const TRANSFORM_TRACKS := [
	Animation.TYPE_POSITION_3D, Animation.TYPE_ROTATION_3D, Animation.TYPE_SCALE_3D
]
const MOVING_CLASSES := [
	"RigidBody3D",
	"CharacterBody3D",
	"AnimatableBody3D",
	"SoftBody3D",
	"PhysicalBone3D",
	"PathFollow3D",
	"BoneAttachment3D",
	"SpringArm3D"
]
const PLAIN_CLASSES := ["Node3D", "MeshInstance3D"]
const TRANSFORM_WORDS := ["position", "rotation", "scale", "transform", "quaternion", "basis"]

var looks := Looks.new()
var _root: Node
var _scripts: Scripts
var _animated: Dictionary[Node, bool] = {}
var _referred_to: Dictionary[Node, bool] = {}
## By scene or mesh, and place: the first node there.
var _firsts := {}
## The later instances that are just like it, and the later nodes that draw the same.
var _twins: Dictionary[Node, bool] = {}
var _repeats: Dictionary[Node, bool] = {}
## By class and script, the properties that can point at a node.
var _pointers := {}


func _init(root: Node) -> void:
	_root = root
	_scripts = Scripts.new(root)


## Such nodes, and all under them, hold no meshes of this world.
static func is_apart(node: Node) -> bool:
	return node is CanvasItem or node is CanvasLayer or node is Viewport


## Call it on every node before asking about any.
func note(node: Node) -> void:
	_scripts.note(node)
	_note_twin(node)
	for user in node.light_data.get_user_count() if node is LightmapGI and node.light_data else 0:
		_referred_to[node.get_node_or_null(node.light_data.get_user_path(user))] = true
	for property: String in _pointers_of(node):
		var value: Variant = node.get(property)
		value = value.keys() + value.values() if value is Dictionary else value
		for target: Variant in value if value is Array else [value]:
			if target is NodePath and target:
				target = node.get_node_or_null(target)
			# Every mesh names its parent as its skeleton.
			if target is Node and not (node is MeshInstance3D and property == "skeleton"):
				_referred_to[target] = true
	var base: Node = node.get_node_or_null(node.root_node) if node is AnimationMixer else null
	for animation_name: String in node.get_animation_list() if base else []:
		var animation: Animation = node.get_animation(animation_name)
		for track in animation.get_track_count():
			var path := animation.track_get_path(track)
			var target := base.get_node_or_null(path)
			var property := path.get_concatenated_subnames()
			if target:
				_referred_to[target] = true
				if (
					animation.track_get_type(track) in TRANSFORM_TRACKS
					or TRANSFORM_WORDS.any(property.contains)
				):
					_animated[target] = true


func flags(node: Node) -> Array[String]:
	var all: Array[String] = []
	if _is_moving(node) or _animated.has(node):
		all.append("animated")
	if node is Node3D and not node.visible:
		all.append("hidden")
	if node != _root and node is Node3D and node.scene_file_path:
		all.append("whole")
	var is_body := node is Area3D or (_is_moving(node) and not node is AnimatableBody3D)
	if node != _root and is_body and node.get_script():
		all.append("actor")
	if node is CollisionShape3D:
		all.append("colliderOnly")
	if node is MeshInstance3D and node.skin:
		all.append("skinned")
	if node is MeshInstance3D and node.get_blend_shape_count():
		all.append("morphed")
	return all


func properties(node: Node) -> Dictionary:
	var all := {}
	if not is_editable(node):
		all.locked = "it is inside an instanced scene"
	elif node.has_meta(&"_edit_lock_"):
		all.locked = "it is locked"
	var why := _why_it_acts(node)
	var loss := "%s is needed: %s" % [node.name, why] if why else _what_deleting_loses(node)
	if loss and node != _root:
		all.undeletable = loss
	if why and node != _root:
		all.unmergeableBelow = why
	if not why and (node is GeometryInstance3D or node is CollisionShape3D):
		why = _why_unmergeable(node)
	if why:
		all.unmergeable = why
	if node is MeshInstance3D:
		var chosen := looks.of(node)
		if chosen:
			all.traits = str(chosen)
	return all


## Whether it does nothing but draw a mesh, or hold other nodes.
func is_plain(node: Node) -> bool:
	return node.get_class() in PLAIN_CLASSES and not _why_it_acts(node)


## Whether a change to it is saved with this scene.
func is_editable(node: Node) -> bool:
	if node == _root or node.owner == _root:
		return true
	return node.owner != null and _root.is_editable_instance(node.owner) and is_editable(node.owner)


## The nearest node, from this one up, that is saved with this scene.
func handle_of(node: Node) -> Node:
	while node and not is_editable(node):
		node = node.get_parent()
	return node


func _note_twin(node: Node) -> void:
	if node is MeshInstance3D and node.is_visible_in_tree():
		if not is_same(_firsts.get_or_add([node.mesh, node.global_transform], node), node):
			_repeats[node] = true
	if node is not Node3D or node.owner != _root or not node.scene_file_path:
		return
	if _root.is_editable_instance(node) or not node.is_visible_in_tree():
		return
	var first: Variant = _firsts.get_or_add([node.scene_file_path, node.global_transform], node)
	var is_equal := func(property: Dictionary) -> bool:
		var is_stored: bool = property.usage & PROPERTY_USAGE_STORAGE
		return not is_stored or is_same(node.get(property.name), first.get(property.name))
	if is_instance_valid(first) and first != node and node.get_property_list().all(is_equal):
		_twins[node] = true


## Beyond a mesh, which the plant that it repeats draws too.
func _what_deleting_loses(node: Node) -> String:
	var handle := handle_of(node)
	for child in node.get_children():
		# A mesh may be no part of the plant, such as a collider.
		var is_own := is_apart(child) or (child is MeshInstance3D and not _repeats.has(child))
		if is_own and not (_twins.has(handle) and handle_of(child) == handle):
			return "%s would be lost" % child.name
	if _twins.has(handle):
		return ""
	if node.get_meta_list().any(
		func(it: String) -> bool: return it != Record.NAME and _is_the_users(it)
	):
		return "%s has metadata" % node.name
	var is_useful: bool = node is MeshInstance3D or node.get_child_count()
	var is_drawn: bool = node.get_class() in PLAIN_CLASSES and node.visible and is_useful
	return "" if is_drawn else "%s would be lost" % node.name


func _why_unmergeable(node: Node) -> String:
	if node is not MeshInstance3D:
		return "it is a %s" % node.get_class()
	if node.get_child_count():
		return "it has children"
	if _has_collider(node):
		return "a collider goes with it"
	return looks.why_a_batch_differs(node)


func _has_collider(node: Node) -> bool:
	var handle := handle_of(node)
	if node.get_parent() is CollisionObject3D or handle is CollisionObject3D:
		return true
	return (
		handle != null
		and not handle.find_children("*", "CollisionObject3D", true, false).is_empty()
	)


func _why_it_acts(node: Node) -> String:
	if node.get_script():
		return "it has a script"
	if _referred_to.has(node) or node.unique_name_in_owner or _scripts.is_named(node):
		return "a script, an animation or a node path may refer to it"
	if node.get_groups().any(_is_the_users):
		return "it is in a group"
	if node != _root and node is Node3D and node.visibility_parent:
		return "it has a visibility parent"
	return "a signal is connected to it" if _is_connected(node) else ""


static func _is_moving(node: Node) -> bool:
	return MOVING_CLASSES.any(node.is_class)


static func _is_the_users(title: String) -> bool:
	return not title.begins_with("_")


static func _is_connected(node: Node) -> bool:
	var connections := node.get_incoming_connections()
	for event in [
		&"visibility_changed", &"ready", &"tree_entered", &"tree_exiting", &"tree_exited"
	]:
		if node.has_signal(event):
			connections += node.get_signal_connection_list(event)
	return connections.any(func(it: Dictionary) -> bool: return it.flags & CONNECT_PERSIST)


func _pointers_of(node: Node) -> Array:
	var kind := [node.get_class(), node.get_script()]
	if not _pointers.has(kind):
		_pointers[kind] = []
		for property in node.get_property_list():
			var can_point: bool = (
				property.type in [TYPE_NODE_PATH, TYPE_ARRAY, TYPE_DICTIONARY]
				or property.hint == PROPERTY_HINT_NODE_TYPE
			)
			if can_point and property.usage & PROPERTY_USAGE_STORAGE:
				_pointers[kind].append(property.name)
	return _pointers[kind]
