-- Does what a user would, in a folder with level.gltf. Any error makes Neovim exit with status 1.
local function await(count)
  local reached = vim.wait(120000, function() return #vim.diagnostic.get(0) == count end, 10)
  assert(reached, ("expected %d diagnostics: %s"):format(count, vim.inspect(vim.diagnostic.get(0))))
end

local function text_of(diagnostic)
  local d = diagnostic
  return vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1]
end

local function quick_fix(diagnostic)
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
end

vim.cmd.edit("level.gltf")
await(3)
local shown = vim.diagnostic.get(0)
assert(vim.deep_equal(vim.tbl_map(text_of, shown), { '"Fir"', '"Spruce é🌲"', '"Pines"' }))

quick_fix(shown[1])
await(2)
-- Instances are in the buffer file, so this fix is a command.
quick_fix(vim.diagnostic.get(0)[2])
await(1)
vim.lsp.buf.code_action({ apply = true, context = { only = { "source.fixAll" }, diagnostics = {} } })
await(0)
vim.cmd.write()
