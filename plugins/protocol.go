package plugins

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/escell/escell/internal/pluginpb"
)

// protocolVersion is that of the protocol. An addition leaves it alone; a removal or a change of meaning raises it,
// and then plugins must be rebuilt.
const protocolVersion = 1

const (
	cookieKey, cookieValue = "ESCELL_PLUGIN", "serve"
	serviceName            = "escell"
	maxMessageSize         = 256 << 20
	// With these a block of episodes passes in one go, and the two processes need not take turns over it.
	window, buffer = 8 << 20, 1 << 20
)

func handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: protocolVersion, MagicCookieKey: cookieKey, MagicCookieValue: cookieValue}
}

// checkGreeting explains the first lines that go-plugin would refuse in its own terms.
func checkGreeting(line string) error {
	fields := append(strings.Split(line, "|"), "")
	version, err := strconv.Atoi(fields[1])
	switch {
	case len(fields) < 5 || err != nil:
		return fmt.Errorf("it is not an escell plugin, or it prints before its handshake: its first line was %.60q", line)
	case version > protocolVersion:
		return fmt.Errorf("it speaks version %d of the protocol and this escell speaks version %d; update escell", version, protocolVersion)
	case version < protocolVersion:
		return fmt.Errorf("it speaks version %d of the protocol and this escell speaks version %d; rebuild the plugin", version, protocolVersion)
	case len(fields) < 7 || fields[4] != "grpc" || fields[5] == "":
		return fmt.Errorf("its handshake %.60q does not offer gRPC with a TLS certificate; see escell.proto", line)
	}
	return nil
}

// service is the protocol as go-plugin sees it. Only a plugin sets the server.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	server pluginpb.PluginServer
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	pluginpb.RegisterPluginServer(server, s.server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pluginpb.NewPluginClient(conn), nil
}
