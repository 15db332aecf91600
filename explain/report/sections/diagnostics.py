def diagnostic_blocks(w, result):
    return []
