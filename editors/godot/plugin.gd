@tool
extends EditorPlugin
## Keeps the dock's findings those of the edited scene.

signal caught_up

const Connection := preload("connection.gd")
const Dock := preload("dock.gd")
const Edits := preload("edits.gd")
const Merge := preload("merge.gd")
const Mirror := preload("mirror.gd")
const Scene := preload("scene.gd")
const SETTING := "levelwright/program"
const MICROSECONDS_PER_FRAME := 5000
## Tool scripts change the scene without telling, so it is also scanned now and then.
const IDLE_MILLISECONDS := 2000
const IDLE_SHARE := 20
const MOST_FOLLOWED := 256

var dock: Dock
var mirror: Mirror
var _scene: Scene
var _subject: Array = []
var _changes := 0
var _scanned_changes := -1
var _scan_began := 0
var _next_scan := 0
var _is_acting := false
var _has_news := false


func _enter_tree() -> void:
	var settings := EditorInterface.get_editor_settings()
	if not settings.has_setting(SETTING):
		settings.set_setting(SETTING, "")
	settings.set_initial_value(SETTING, "", false)
	settings.add_property_info(
		{"name": SETTING, "type": TYPE_STRING, "hint": PROPERTY_HINT_GLOBAL_FILE}
	)
	dock = Dock.new()
	dock.picked.connect(_select)
	dock.fix_asked.connect(_act.bind("foliage/fix", _fixed))
	dock.merge_asked.connect(_act.bind({"originals": "keep"}, "merge/merge", _merged))
	dock.restart_asked.connect(func() -> void: _subject = [])
	add_control_to_dock(DOCK_SLOT_RIGHT_UL, dock)
	get_undo_redo().history_changed.connect(_note_change)
	get_undo_redo().version_changed.connect(_note_change)


func _exit_tree() -> void:
	_stop("")
	remove_control_from_docks(dock)
	dock.free()


func _process(_delta: float) -> void:
	var root := EditorInterface.get_edited_scene_root()
	var program: String = EditorInterface.get_editor_settings().get_setting(SETTING)
	var subject := [
		root.get_instance_id() if root else 0, root.scene_file_path if root else "", program
	]
	if subject != _subject:
		_subject = subject
		_start(root, program)
	if mirror == null:
		return
	_scan()
	# The first scan goes as a whole, so that no plant arrives before its ground.
	if _next_scan:
		for node in EditorInterface.get_selection().get_selected_nodes().slice(0, MOST_FOLLOWED):
			_scene.follow(node)
		mirror.send()
	if _has_news and dock.is_visible_in_tree():
		_has_news = false
		dock.show_findings(mirror.findings())
	if is_current():
		caught_up.emit()
	mirror.connection.flush()


func is_current() -> bool:
	return (
		mirror and _scanned_changes == _changes and not _scene.is_scanning() and mirror.is_current()
	)


func _note_change() -> void:
	_changes += 1


func _scan() -> void:
	var now := Time.get_ticks_msec()
	if not _scene.is_scanning():
		if _scanned_changes == _changes and (now < _next_scan or not dock.is_visible_in_tree()):
			return
		_scanned_changes = _changes
		_scan_began = now
		_scene.begin_scan()
	_scene.go_on_scanning(Time.get_ticks_usec() + MICROSECONDS_PER_FRAME)
	if not _scene.is_scanning():
		_next_scan = now + IDLE_MILLISECONDS + IDLE_SHARE * (now - _scan_began)


func _start(root: Node, chosen: String) -> void:
	_stop("")
	var program := Connection.find_program(chosen, get_script().resource_path.get_base_dir())
	if not program:
		return _stop(
			"The levelwright program was not found. Choose it in Editor Settings > Levelwright."
		)
	if root is not Node3D and not (root and root.find_children("*", "Node3D", true, false)):
		return dock.show_status("Open a 3D scene to check its foliage.")
	dock.show_status("Reading the scene...")
	mirror = Mirror.new()
	_scene = Scene.new(root, mirror)
	_next_scan = 0
	_note_change()
	mirror.changed.connect(func() -> void: _has_news = true)
	mirror.summed_up.connect(func() -> void: dock.show_summary(mirror.summary, mirror.slip))
	mirror.stopped.connect(_stop, CONNECT_DEFERRED)
	var path := ProjectSettings.globalize_path(
		root.scene_file_path if root.scene_file_path else "res://new"
	)
	mirror.start(program, {"name": root.name, "path": path, "up": "y", "merges": true})


func _stop(why: String) -> void:
	if mirror:
		mirror.connection.close()
	mirror = null
	_scene = null
	_is_acting = false
	_has_news = false
	dock.show_status(why, true)


func _select(findings: Array[Dictionary]) -> void:
	var selection := EditorInterface.get_selection()
	selection.clear()
	for finding in findings:
		var node := _scene.facts.handle_of(mirror.node_of(finding.id))
		if node and node.is_inside_tree():
			selection.add_node(node)


## Asks what the server would do, once it has caught up, and hands the report to `carry_out`.
func _act(params: Dictionary, method: String, carry_out: Callable) -> void:
	if _is_acting or mirror == null:
		return
	var asked := mirror
	_is_acting = true
	_note_change()
	dock.outcome.text = "Working..."
	await caught_up
	if asked != mirror:
		return
	var changes := _changes
	var answer: Dictionary = await mirror.request(method, params.merged({"dryRun": true}))
	_is_acting = false
	if answer.has("error"):
		dock.outcome.text = answer.error.message
	elif changes != _changes:
		dock.outcome.text = "The scene changed meanwhile, so nothing was done."
	else:
		carry_out.call(answer.result, params)


func _fixed(report: Dictionary, params: Dictionary) -> void:
	var left: Array = report.findings.filter(
		func(finding: Dictionary) -> bool: return finding.has("unfixed")
	)
	if report.edits:
		Edits.new(_scene.root, mirror).apply("Repair Foliage", report.edits)
	dock.show_repairs(report.fixed.size(), left, params.strategy == "accept")


func _merged(report: Dictionary, _params: Dictionary) -> void:
	if report.batches:
		Merge.new(_scene.root, mirror).carry_out(report, _scene.facts)
	for skipped: Dictionary in report.skipped:
		print_verbose("Levelwright left %s: %s" % [skipped.object, skipped.reason])
	var summary: Dictionary = report.summary
	var figures := [report.batches.size(), summary.draws_before, summary.draws_after]
	dock.outcome.text = "Made %d batches. Draw calls: %d before, %d after." % figures
