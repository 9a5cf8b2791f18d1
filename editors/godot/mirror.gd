@tool
extends RefCounted
## The edited scene as the server has it, with its findings.

signal changed
signal summed_up
signal stopped(why: String)

const Connection := preload("connection.gd")
const SEVERITIES := ["error", "warning", "hint"]
## Moves seldom change the summary, so it waits until they pause.
const QUIET_MILLISECONDS := 500

var connection := Connection.new()
## By key, what was last put.
var objects: Dictionary[String, Dictionary] = {}
var meshes: Dictionary[String, bool] = {}
var summary := {}
## Why there is no summary: a pattern matches nothing.
var slip := ""
var _world := 0
var _is_busy := true
## By key; an empty description stands for a removal.
var _unsent := {"objects": {}, "meshes": {}}
## Whether more than places has changed since the summary was asked for.
var _is_rearranged := true
var _is_summing_up := false
var _moved_at := 0
var _ids: Dictionary[String, String] = {}
var _keys: Dictionary[String, String] = {}
var _findings: Dictionary[String, Dictionary] = {}
var _has_news := true


func start(program: String, settings: Dictionary) -> void:
	connection.notified.connect(_notified)
	connection.stopped.connect(stopped.emit)
	if not connection.start(program):
		stopped.emit("%s could not be started." % program)
		return
	var answer: Dictionary = await connection.request("world/mirror", settings)
	if _is_accepted(answer):
		_world = answer.result.world
		_is_busy = false
		request("world/subscribe", {})


func request(method: String, params: Dictionary) -> Signal:
	return connection.request(method, params.merged({"world": _world}))


func put(described: Dictionary) -> void:
	var old: Dictionary = objects.get(described.key, {})
	if old != described:
		_is_rearranged = _is_rearranged or old.get("parent") != described.parent
		objects[described.key] = described
		_unsent.objects[described.key] = described


func put_mesh(described: Dictionary) -> void:
	meshes[described.key] = true
	_unsent.meshes[described.key] = described


## Removes all other objects, and the meshes that this leaves unused.
func keep_only(keys: Dictionary) -> void:
	var unused := meshes.duplicate()
	for key: String in objects.keys():
		if keys.has(key):
			unused.erase(objects[key].get("mesh", ""))
		else:
			objects.erase(key)
			_unsent.objects[key] = {}
	for key: String in unused:
		meshes.erase(key)
		_unsent.meshes[key] = {}


## Whether the findings and the summary are those of all that has been described.
func is_current() -> bool:
	return _is_synced() and not (_is_rearranged or _is_summing_up)


## One sync at a time: what changes meanwhile is folded into the next.
func send() -> void:
	if _is_synced():
		_sum_up()
	if _is_busy or _is_synced():
		return
	var params := {"objects": [], "removed": [], "meshes": [], "removedMeshes": []}
	for names: Array in [["objects", "removed"], ["meshes", "removedMeshes"]]:
		var unsent: Dictionary = _unsent[names[0]]
		for key: String in unsent:
			params[names[0 if unsent[key] else 1]].append(unsent[key] if unsent[key] else key)
		_unsent[names[0]] = {}
	_is_busy = true
	var answer: Dictionary = await request("world/sync", params)
	if not _is_accepted(answer):
		return
	var ids: Dictionary = answer.result.ids
	for key: String in params.removed + ids.keys():
		_keys.erase(_ids.get(key, ""))
		_ids.erase(key)
	for key: String in ids:
		_ids[key] = ids[key]
		_keys[ids[key]] = key
	_is_busy = false
	# An object gets a new id when more than its place changes.
	_is_rearranged = _is_rearranged or params.removed or ids
	_moved_at = Time.get_ticks_msec()
	if _has_news:
		_has_news = false
		changed.emit()


## The worst first.
func findings() -> Array[Dictionary]:
	# Sorting arrays needs no call per comparison.
	var rows: Array[Array] = []
	for name in _findings:
		var finding := _findings[name]
		# After a slip in the ground's pattern, every plant would be listed.
		if slip and finding.rule == "foliage/no-ground":
			continue
		var distance: float = finding.distance if finding.distance else 0.0
		rows.append([SEVERITIES.find(finding.severity), -absf(distance), name])
	rows.sort()
	var sorted: Array[Dictionary] = []
	sorted.assign(rows.map(func(row: Array) -> Dictionary: return _findings[row[2]]))
	return sorted


## The node behind an id, which for an instance or a part is the one that draws it.
func node_of(id: String) -> Node:
	return instance_from_id(_keys.get(id.get_slice(":", 0), "0").get_slice("/", 0).to_int())


func _is_synced() -> bool:
	return not (_is_busy or _unsent.objects or _unsent.meshes)


func _sum_up() -> void:
	var is_quiet := _moved_at and Time.get_ticks_msec() > _moved_at + QUIET_MILLISECONDS
	if _is_summing_up or not (_is_rearranged or is_quiet):
		return
	_is_rearranged = false
	_is_summing_up = true
	_moved_at = 0
	# Few findings have this rule, so the answer is short.
	var answer: Dictionary = await request(
		"foliage/check", {"selection": {"rules": ["level/unread"]}}
	)
	_is_summing_up = false
	summary = answer.result.summary if answer.has("result") else {}
	var old_slip := slip
	slip = answer.error.message if answer.has("error") else ""
	summed_up.emit()
	if slip != old_slip:
		changed.emit()


func _is_accepted(answer: Dictionary) -> bool:
	if answer.has("error"):
		stopped.emit("levelwright refused: " + answer.error.message)
	return not answer.has("error")


func _notified(method: String, params: Dictionary) -> void:
	if method != "foliage/didChange":
		return
	for finding: Dictionary in params.removed:
		_findings.erase(finding.id + finding.rule)
	for finding: Dictionary in params.added + params.changed:
		_findings[finding.id + finding.rule] = finding
	_has_news = _has_news or params.removed or params.added or params.changed
