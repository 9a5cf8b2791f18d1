@tool
extends VBoxContainer
## The list of findings, and the buttons that act on them.

signal picked(findings: Array[Dictionary])
signal fix_asked(params: Dictionary)
signal merge_asked
signal restart_asked

const MOST_ROWS := 1000
const ICONS := {"error": &"StatusError", "warning": &"StatusWarning", "hint": &"Info"}
const HOW_TO_NAME := 'Name it in levelwright.toml, as in foliage = ["Pine*"], and press Try Again.'

## The advice in a note is on options of the command.
static var _advice := RegEx.create_from_string(r"(?<=\.) [^.]* --.*")

var list := ItemList.new()
var status := Label.new()
var remarks := Label.new()
var outcome := Label.new()
var buttons: Dictionary[String, Button] = {}
var _filter := LineEdit.new()
var _unsafe := CheckBox.new()
var _findings: Array[Dictionary] = []
var _reasons := {}
var _is_nothing_checked := false
var _has_slip := false


func _init() -> void:
	name = "Levelwright"
	for label: Label in [status, remarks, outcome]:
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
		label.custom_minimum_size.x = 200
	add_child(status)
	add_child(remarks)
	_add_button(self, "Try Again", "Start levelwright anew.", restart_asked.emit)
	_filter.placeholder_text = "Filter Findings"
	_filter.clear_button_enabled = true
	_filter.text_changed.connect(_fill.unbind(1))
	add_child(_filter)
	list.select_mode = ItemList.SELECT_MULTI
	list.size_flags_vertical = SIZE_EXPAND_FILL
	list.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	list.multi_selected.connect(_pick.unbind(2), CONNECT_DEFERRED)
	add_child(list)
	var grid := GridContainer.new()
	grid.columns = 2
	add_child(grid)
	_add_button(grid, "Fix", "Move the chosen plants onto the ground.", _fix.bind("snap", false))
	_add_button(grid, "Fix All", "Repair every finding.", _fix.bind("snap", true))
	_add_button(grid, "Accept", "The chosen plants are so on purpose.", _fix.bind("accept", false))
	_add_button(grid, "Merge", "Draw repeated meshes as MultiMeshes.", merge_asked.emit)
	_unsafe.text = "Doubtful Repairs"
	_unsafe.tooltip_text = "Also move rocks, delete copies, and the like."
	add_child(_unsafe)
	add_child(outcome)


## Empties the list and says why.
func show_status(text: String, is_problem := false) -> void:
	_reasons.clear()
	show_findings([])
	show_summary({}, "")
	status.text = text
	outcome.text = ""
	buttons["Try Again"].visible = is_problem
	buttons["Merge"].disabled = true


func show_findings(findings: Array[Dictionary]) -> void:
	_findings = findings
	buttons["Merge"].disabled = false
	_show_heading()
	_fill()


## `slip` says which pattern matches nothing, if that is why there is no summary.
func show_summary(summary: Dictionary, slip: String) -> void:
	var said := PackedStringArray()
	var count: int = summary.get("foliage", 0)
	if slip:
		said.append("In levelwright.toml, %s." % slip)
	if count:
		said.append("Checked %d plant%s." % [count, "" if count == 1 else "s"])
	if summary.get("unjudged"):
		said.append(
			"%d could not be judged, for want of a size or readable ground." % summary.unjudged
		)
	var asks_for_names := false
	for note: String in summary.get("notes", []):
		said.append(_advice.sub(note, " " + HOW_TO_NAME if "--foliage" in note else ""))
		asks_for_names = asks_for_names or "--foliage" in note
	remarks.text = " ".join(said)
	remarks.visible = not said.is_empty()
	_has_slip = not slip.is_empty()
	_is_nothing_checked = summary and not count
	# levelwright.toml is read only at the start.
	buttons["Try Again"].visible = _has_slip or asks_for_names
	_show_heading()


func show_repairs(count: int, left: Array, is_accepting: bool) -> void:
	for finding: Dictionary in left:
		_reasons[finding.id + finding.rule] = _why_left(finding)
	_fill()
	outcome.text = "%s %d." % ["Accepted" if is_accepting else "Repaired", count]
	if left:
		outcome.text += " Left %d: %s." % [left.size(), _why_left(left[0])]
	elif not count and is_accepting:
		outcome.text = "Only a plant that floats or is buried can be accepted."
	elif not count:
		outcome.text = "Nothing there has an automatic repair."


## The server words it for the command.
static func _why_left(finding: Dictionary) -> String:
	if "--unsafe --rule" in finding.unfixed:
		return "only deleting it would help"
	return finding.unfixed.replace("--unsafe", "Doubtful Repairs")


func _show_heading() -> void:
	var count := _findings.size()
	status.text = "%s finding%s" % [str(count) if count else "No", "" if count == 1 else "s"]
	if _has_slip:
		status.text = "A pattern matches nothing"
	elif _is_nothing_checked and not count:
		status.text = "Nothing was checked"


func _add_button(parent: Node, text: String, tip: String, action: Callable) -> void:
	var button := Button.new()
	button.text = text
	button.tooltip_text = tip
	button.size_flags_horizontal = SIZE_EXPAND_FILL
	button.pressed.connect(action)
	parent.add_child(button)
	buttons[text] = button


func _fill() -> void:
	var chosen := {}
	for finding in _chosen():
		chosen[finding.id + finding.rule] = true
	list.clear()
	for finding in _findings:
		if _filter.text and not (finding.message + finding.rule).containsn(_filter.text):
			continue
		if list.item_count == MOST_ROWS:
			list.add_item("The worst %d are shown. Filter to see others." % MOST_ROWS, null, false)
			break
		var row := list.add_item(
			finding.message, get_theme_icon(ICONS[finding.severity], &"EditorIcons")
		)
		var reason: String = _reasons.get(finding.id + finding.rule, "")
		var lines := [
			finding.message, finding.path, finding.rule, "Left: " + reason if reason else ""
		]
		list.set_item_tooltip(row, "\n".join(lines).strip_edges())
		list.set_item_metadata(row, finding)
		if chosen.has(finding.id + finding.rule):
			list.select(row, false)
	_enable_buttons()


func _chosen() -> Array[Dictionary]:
	var chosen: Array[Dictionary] = []
	chosen.assign(Array(list.get_selected_items()).map(list.get_item_metadata))
	return chosen


func _enable_buttons() -> void:
	buttons["Fix All"].disabled = _findings.is_empty()
	buttons["Fix"].disabled = not list.is_anything_selected()
	buttons["Accept"].disabled = not list.is_anything_selected()


func _pick() -> void:
	_enable_buttons()
	picked.emit(_chosen())


func _fix(strategy: String, is_for_all: bool) -> void:
	var selection := {}
	if not is_for_all:
		selection.ids = _chosen().map(func(finding: Dictionary) -> String: return finding.id)
	if strategy == "accept":
		selection.rules = ["foliage/floating", "foliage/buried"]
	fix_asked.emit({"strategy": strategy, "unsafe": _unsafe.button_pressed, "selection": selection})
