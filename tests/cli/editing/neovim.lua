-- Works on the model of server.rs with the editor's own commands, which count columns in bytes.

local model = vim.api.nvim_get_current_buf()

local function await(what, condition)
    assert(vim.wait(60000, condition, 10), "no " .. what)
end

local function text(buffer)
    return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

local function go_to(pattern)
    assert(vim.fn.search(pattern, "cw") > 0, pattern)
end

local function listed(command)
    local items
    command({ on_list = function(list) items = list.items end })
    await("list", function() return items ~= nil end)
    return items
end

await("server", function() return #vim.lsp.get_clients({ bufnr = model }) == 1 end)

vim.cmd([[%s/审阅.média/审阅.mêdia/]])
await("diagnostic", function() return #vim.diagnostic.get(model) == 1 end)
local found = vim.diagnostic.get(model)[1]
assert(vim.api.nvim_buf_get_text(model, found.lnum, found.col, found.end_lnum, found.end_col, {})[1] == "mêdia")
vim.cmd([[%s/mêdia/média/]])
await("end of the diagnostic", function() return #vim.diagnostic.get(model) == 0 end)

vim.lsp.buf.format({ timeout_ms = 60000 })
assert(text(model):find("Nota = MÁXIMA", 1, true), text(model))

go_to([[审阅.\zsmédia]])
await("colour", function()
    vim.cmd.redraw()
    local tokens = vim.lsp.semantic_tokens.get_at_pos() or {}
    return #tokens == 1 and tokens[1].type == "property" and tokens[1].end_col - tokens[1].start_col == #"média"
end)
assert(#listed(function(options) vim.lsp.buf.references(nil, options) end) == 5)
assert(#listed(vim.lsp.buf.document_symbol) == 4)

local place = vim.lsp.util.make_position_params(0, "utf-16")
assert(vim.lsp.buf_request_sync(model, "textDocument/completion", place, 60000)[1].result[1].label == "média")

go_to([[< \zsMÁXIMA]])
vim.lsp.buf.hover()
await("hover", function() return vim.b[model].lsp_floating_preview ~= nil end)
assert(text(vim.api.nvim_win_get_buf(vim.b[model].lsp_floating_preview)):find("The best mark.", 1, true))

vim.lsp.buf.definition()
await("jump", function() return vim.fn.expand("%:t") == "parts.rpoo" end)
assert(vim.fn.expand("<cword>") == "MÁXIMA")

await("server for the second file", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.lsp.buf.rename("最高")
await("rename", function() return text(model):find("最高", 1, true) ~= nil end)
vim.cmd.wall()
