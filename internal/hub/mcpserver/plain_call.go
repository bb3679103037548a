package mcpserver

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kitbag/kitbag/internal/hub/wire"
)

// envelope is as much of a message as deciding on its HTTP status, and answering a plain call, take.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  struct {
		Name      string                     `json:"name"`
		Arguments json.RawMessage            `json:"arguments"`
		Meta      map[string]json.RawMessage `json:"_meta"`
	} `json:"params"`
}

// plainVersions are those in which a tool call needs no more checks than its envelope's.
var plainVersions = []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

// isPlainCall reports whether a message can skip the SDK's session, which costs more than most tools do.
func (e *envelope) isPlainCall(r *http.Request) bool {
	return e.Method == "tools/call" && e.Version == "2.0" && e.Params.Name != "" && len(e.ID) > 0 && (e.ID[0] == '"' || e.ID[0] >= '0' && e.ID[0] <= '9') &&
		e.Params.Meta[mcp.MetaKeyProtocolVersion] == nil && slices.Contains(plainVersions, r.Header.Get("Mcp-Protocol-Version"))
}

func (v *visit) answerPlainCall(w http.ResponseWriter, r *http.Request, message *envelope) {
	reply := struct {
		Version string              `json:"jsonrpc"`
		ID      json.RawMessage     `json:"id"`
		Result  *mcp.CallToolResult `json:"result,omitempty"`
		Error   error               `json:"error,omitempty"`
	}{Version: message.Version, ID: message.ID}
	if result, err := v.callTool(r.Context(), &mcp.CallToolParamsRaw{Name: message.Params.Name, Arguments: message.Params.Arguments}); err != nil {
		reply.Error = v.rpcError(err)
	} else {
		reply.Result = result
	}
	wire.JSON(w, http.StatusOK, reply)
}
