@tool
extends RefCounted
## Runs `levelwright serve` and talks to it. No call waits for the server.

signal notified(method: String, params: Dictionary)
signal stopped(why: String)

## Bulk data beyond this goes through a file, which is quicker and has no limit of size.
const MOST_INLINE_BYTES := 1 << 16
const HEADER := "Content-Length:"

var process_id := 0
var _pipe: FileAccess
var _errors: FileAccess
var _scratch := DirAccess.create_temp("levelwright")
var _reader := Thread.new()
var _last_id := 0
var _last_file := 0
var _write_task := -1
var _outbox: Array[Dictionary] = []
var _waiting: Dictionary[int, Answer] = {}


class Answer:
	signal arrived(message: Dictionary)


## The program that the user chose, or else one beside the add-on, on the PATH or from Cargo.
static func find_program(chosen: String, beside: String) -> String:
	var is_windows := OS.get_name() == "Windows"
	chosen = chosen if chosen else OS.get_environment("LEVELWRIGHT")
	var candidates: Array[String] = [ProjectSettings.globalize_path(chosen)]
	if not chosen:
		var folders := OS.get_environment("PATH").split(";" if is_windows else ":", false)
		folders.insert(0, ProjectSettings.globalize_path(beside))
		folders.append(OS.get_environment("USERPROFILE" if is_windows else "HOME") + "/.cargo/bin")
		for folder in folders:
			candidates.append(folder.path_join("levelwright.exe" if is_windows else "levelwright"))
	var found := candidates.filter(FileAccess.file_exists)
	return found[0] if found else ""


func start(program: String) -> bool:
	# levelwright.toml may be in any folder above the project.
	var drive := ProjectSettings.globalize_path("res://").get_slice("/", 0) + "/"
	var arguments := ["serve", "--root=" + drive, "--root=" + _scratch.get_current_dir()]
	var process := OS.execute_with_pipe(program, arguments)
	if process.is_empty():
		return false
	process_id = process.pid
	_pipe = process.stdio
	_errors = process.stderr
	_reader.start(_read)
	request("initialize", {"capabilities": {}})
	_outbox.append({"method": "initialized", "params": {}})
	return true


## The server holds nothing that the editor does not, so it is simply ended.
func close() -> void:
	var id := process_id
	process_id = 0
	if id and OS.is_process_running(id):
		OS.kill(id)
	if _reader.is_started():
		_reader.wait_to_finish()
	if _write_task >= 0:
		WorkerThreadPool.wait_for_task_completion(_write_task)
		_write_task = -1


## Await it for a message with a `result` or an `error`. Byte arrays are sent as bulk data.
func request(method: String, params: Dictionary) -> Signal:
	_last_id += 1
	_waiting[_last_id] = Answer.new()
	_outbox.append({"id": _last_id, "method": method, "params": params})
	return _waiting[_last_id].arrived


## Call it on every frame.
func flush() -> void:
	if _write_task >= 0 and WorkerThreadPool.is_task_completed(_write_task):
		WorkerThreadPool.wait_for_task_completion(_write_task)
		_write_task = -1
	if process_id and _write_task < 0 and _outbox:
		_write_task = WorkerThreadPool.add_task(_write.bind(_outbox))
		_outbox = []


func _write(messages: Array[Dictionary]) -> void:
	for message in messages:
		var whole: Dictionary = _encoded(message, message.get("id", 0))
		whole.jsonrpc = "2.0"
		var body := JSON.stringify(whole, "", false, true).to_utf8_buffer()
		_pipe.store_buffer(("%s %d\r\n\r\n" % [HEADER, body.size()]).to_ascii_buffer() + body)


func _encoded(value: Variant, id: int) -> Variant:
	match typeof(value):
		TYPE_DICTIONARY:
			var copy := {}
			for key: Variant in value:
				copy[key] = _encoded(value[key], id)
			return copy
		TYPE_ARRAY:
			return value.map(_encoded.bind(id))
		TYPE_PACKED_BYTE_ARRAY:
			if value.size() <= MOST_INLINE_BYTES:
				return {"base64": Marshalls.raw_to_base64(value) if value else ""}
			_last_file += 1
			var path := _scratch.get_current_dir().path_join("%d-%d" % [id, _last_file])
			var file := FileAccess.open(path, FileAccess.WRITE)
			if file:
				file.store_buffer(value)
			return {"file": path}
	return value


func _read() -> void:
	var header := _pipe.get_line()
	while header.begins_with(HEADER):
		_pipe.get_line()
		var body := PackedByteArray()
		var length := header.trim_prefix(HEADER).to_int()
		while body.size() < length:
			var part := _pipe.get_buffer(mini(length - body.size(), MOST_INLINE_BYTES))
			if part.is_empty():
				break
			body += part
		if body.size() == length:
			_receive.call_deferred(JSON.parse_string(body.get_string_from_utf8()))
		header = _pipe.get_line()
	var why := "The program does not answer as levelwright does."
	if not header:
		why = "levelwright stopped. " + _errors.get_buffer(300).get_string_from_utf8()
	_stop.call_deferred(why.strip_edges())


func _receive(message: Dictionary) -> void:
	if not process_id:
		return
	if message.has("method"):
		notified.emit(message.method, message.get("params", {}))
	elif message.id != null:
		var id: int = message.id
		var answer := _waiting[id]
		_waiting.erase(id)
		for file in _scratch.get_files():
			if file.begins_with("%d-" % id):
				_scratch.remove(file)
		answer.arrived.emit(message)


func _stop(why: String) -> void:
	if process_id:
		stopped.emit(why)
