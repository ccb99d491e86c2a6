package plugins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk"
)

// Serve is the whole of a plugin's main. It offers the parts to the host that started this program, and exits
// when the host is finished or gone. It keeps the standard input to itself; print nothing before calling it.
func Serve(entries ...sdk.Entry) {
	if err := serve(entries); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(entries []sdk.Entry) error {
	s := new(server)
	if err := s.registry.Add(entries...); err != nil {
		return err
	}
	if os.Getenv(cookieKey) != cookieValue {
		return fmt.Errorf("this program is a plugin for escell; see what it serves with: escell list --plugin %s", os.Args[0])
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	// go-plugin reroutes these through gRPC, where the last words before a crash are lost.
	stdout, stderr := os.Stdout, os.Stderr
	restore := sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr })
	guard := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
		restore()
		defer func() {
			if cause := recover(); cause != nil {
				err = ops.Recovered(cause)
			}
		}()
		return handle(ctx, request)
	}
	served := false
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake(),
		Plugins:         plugin.PluginSet{serviceName: service{server: s}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr, DisableTime: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			served = true
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxMessageSize), grpc.WriteBufferSize(buffer), grpc.UnaryInterceptor(guard))...)
		},
	})
	if !served {
		return errors.New("the plugin could not listen for its host")
	}
	return nil
}
