@tool
extends RefCounted
## The metadata that holds what was accepted. The command reads the same from the saved scene.

const NAME := &"levelwright"
const VERSION := 1
const SEAT := {"anchor": TYPE_STRING, "up": TYPE_ARRAY, "offset": TYPE_FLOAT, "base": TYPE_STRING}


static func describe(node: Node, described: Dictionary) -> void:
	var record: Variant = node.get_meta(NAME, {})
	if record is not Dictionary or record.get("version", VERSION) != VERSION:
		described.properties.locked = "its levelwright metadata is damaged, or of a newer version"
	elif record:
		described.seat = _seat(record)
		described.baseName = record.get("id")
		described.instanceSeats = {}
		for index: String in record.get("instances", {}):
			described.instanceSeats[index] = _seat(record.instances[index])


## A copy to change.
static func of(node: Node) -> Dictionary:
	return node.get_meta(NAME, {"version": VERSION}).duplicate(true)


static func set_seat(record: Dictionary, index: String, seat: Dictionary) -> void:
	if index:
		record = record.get_or_add("instances", {}).get_or_add(index, {})
	for field: String in SEAT:
		record.erase(field)
	record.merge(seat)


static func _seat(record: Dictionary) -> Dictionary:
	var seat := {}
	for field: String in SEAT:
		if record.has(field):
			seat[field] = type_convert(record[field], SEAT[field])
	return seat
