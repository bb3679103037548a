model: mine
command_allowlist:
  - "ls"
  - "ls *"
approvals:
  deny:
    - "rm"
    - "rm[ ;&|)>\n]*"
    - "*[;&|] rm"
    - "*[;&|] rm[ ;&|)>\n]*"
    - "*[;&|\n]rm"
    - "*[;&|\n]rm[ ;&|)>\n]*"
mcp_servers:
  s:
    command: "x"
memory:
  memory_char_limit: 2211
