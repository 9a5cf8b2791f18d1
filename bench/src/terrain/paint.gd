# Times set_cells_terrain_connect on two terrains that match by corners, and prints microseconds as JSON.
extends SceneTree

const SIDE := 64
const CORNERS: Array[TileSet.CellNeighbor] = [
	TileSet.CELL_NEIGHBOR_BOTTOM_RIGHT_CORNER,
	TileSet.CELL_NEIGHBOR_BOTTOM_LEFT_CORNER,
	TileSet.CELL_NEIGHBOR_TOP_RIGHT_CORNER,
	TileSet.CELL_NEIGHBOR_TOP_LEFT_CORNER,
]


func _init() -> void:
	var layer := TileMapLayer.new()
	layer.tile_set = _tile_set()
	var all: Array[Vector2i] = []
	var apart: Array[Vector2i] = []
	for y in SIDE:
		for x in SIDE:
			all.append(Vector2i(x, y))
			layer.set_cell(Vector2i(x, y), 0, Vector2i.ZERO)
			if x % 3 == 1 and y % 3 == 1:
				apart.append(Vector2i(x, y))

	var cell := INF
	var block := INF
	var is_sound := true
	for _round in int(OS.get_cmdline_user_args()[0]):
		for terrain: int in [1, 0]:
			var start := Time.get_ticks_usec()
			for at in apart:
				layer.set_cells_terrain_connect([at], 0, terrain)
			cell = minf(cell, float(Time.get_ticks_usec() - start) / apart.size())
			is_sound = is_sound and layer.get_cell_atlas_coords(Vector2i(3, 3)).x == terrain
		for terrain: int in [1, 0]:
			var start := Time.get_ticks_usec()
			layer.set_cells_terrain_connect(all, 0, terrain)
			block = minf(block, Time.get_ticks_usec() - start)
			is_sound = is_sound and layer.get_cell_atlas_coords(Vector2i(9, 9)).x == 15 * terrain
	var version: String = Engine.get_version_info().string
	print(JSON.stringify({"cell": cell, "block": block, "sound": is_sound, "version": version}))
	layer.free()
	quit()


# One tile for each mask.
func _tile_set() -> TileSet:
	var tiles := TileSet.new()
	tiles.add_terrain_set()
	tiles.set_terrain_set_mode(0, TileSet.TERRAIN_MODE_MATCH_CORNERS)
	tiles.add_terrain(0)
	tiles.add_terrain(0)
	var source := TileSetAtlasSource.new()
	source.texture = ImageTexture.create_from_image(Image.create_empty(256, 16, false, Image.FORMAT_RGBA8))
	tiles.add_source(source, 0)
	for mask in 16:
		source.create_tile(Vector2i(mask, 0))
		var data := source.get_tile_data(Vector2i(mask, 0), 0)
		data.terrain_set = 0
		data.terrain = int(mask == 15)
		for bit in 4:
			data.set_terrain_peering_bit(CORNERS[bit], mask >> bit & 1)
	return tiles
