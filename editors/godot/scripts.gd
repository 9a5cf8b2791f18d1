@tool
extends RefCounted
## The nodes that the text of the scene's scripts may name. In doubt, a node is named.

## A comment, a string with any sign that joins it to more, or a path after a `$`.
static var _token := RegEx.create_from_string(
	(
		r"#.*|//.*|(?<start>\+\s*)?(?<quote>\x22{3}|\x22|')(?<text>(?:\\.|[^\\])*?)\k<quote>"
		+ r"(?=(?<end>\s*\+)?)|\$(?<path>[\w/%\x{80}-\x{10ffff}]+)"
	)
)
static var _blank := RegEx.create_from_string(r"%\d*[ds]|\{[^}]*\}")
static var _joined := RegEx.create_from_string(r"\bstr\((\x22[^\x22]*)\x22\s*,")
static var _letter := RegEx.create_from_string(r"\pL")
static var _reaching := RegEx.create_from_string(
	r"(?i)\.\./|/root|\.(get_?node|has_?node|find_?child)"
)
static var _listing := RegEx.create_from_string(
	r"(?i)get_?child|find_?children|get_?node\w*\(\s*(str\(|\x22%\d*[ds]\x22)"
)
static var _listing_siblings := RegEx.create_from_string(
	r"(?i)get_?parent\(\)\.(get_?child|find_?children)"
)

var _root: Node
var _read: Dictionary[Script, Reading] = {}
## By node, what may be named under it.
var _below: Dictionary[Node, Reading] = {}
var _listed: Dictionary[Node, bool] = {}


class Reading:
	var code := ""
	var names := {}
	var patterns := {}

	func names_it(title: String) -> bool:
		return names.has(title) or patterns.keys().any(title.match)


func _init(root: Node) -> void:
	_root = root


## Call it on every node before asking about any.
func note(node: Node) -> void:
	var script: Script = node.get_script()
	if not script:
		return
	if not _read.has(script):
		_read[script] = _reading(script)
	var reading := _read[script]
	var scope: Reading = _below.get_or_add(
		_root if _reaching.search(reading.code) else node, Reading.new()
	)
	scope.names.merge(reading.names)
	scope.patterns.merge(reading.patterns)
	if _listing.search(reading.code):
		_listed[node] = true
	if _listing_siblings.search(reading.code):
		_listed[node.get_parent()] = true


func is_named(node: Node) -> bool:
	if _read.is_empty() or node == _root:
		return false
	var above := node.get_parent()
	if _listed.has(above):
		return true
	while above and not (_below.has(above) and _below[above].names_it(node.name)):
		above = null if above == _root else above.get_parent()
	return above != null


static func _reading(script: Script) -> Reading:
	var reading := Reading.new()
	while script:
		reading.code += _joined.sub(script.source_code, 'str($1" +', true) + "\n"
		script = script.get_base_script()
	for token in _token.search_all(reading.code):
		var path := token.get_string("path") + _blank.sub(token.get_string("text"), "*", true)
		path = "*" + path if token.get_string("start") else path
		path = path + "*" if token.get_string("end") else path
		for step in path.get_slice(":", 0).split("/"):
			if "*" not in step and "?" not in step:
				reading.names[step] = true
			elif _letter.search(step):
				reading.patterns[step] = true
	return reading
