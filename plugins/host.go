package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/escell/escell/internal/pluginpb"
	"github.com/escell/escell/plugins/internal/process"
	"github.com/escell/escell/plugins/internal/wire"
	"github.com/escell/escell/sdk"
)

// DefaultTimeout is how long a plugin may take to start, and to answer each call.
const DefaultTimeout = 10 * time.Second

// Options says how plugins are run. The zero value is safe.
type Options struct {
	// Timeout replaces [DefaultTimeout].
	Timeout time.Duration
	// Env names further environment variables to pass on. Without it a plugin gets only PATH, HOME and the locale.
	Env []string
	// Output, if set, is shown the first few kilobytes that a plugin prints, from another goroutine.
	// The end of what was not shown becomes part of the error if the plugin dies.
	Output io.Writer
}

// Plugin is a running plugin. It is safe for concurrent use.
type Plugin struct {
	// Origin holds the name and the SHA-256 of its file.
	sdk.Origin
	// Entries lists its parts, to be added to an sdk.Registry. They work until the plugin is closed.
	Entries []sdk.Entry

	timeout time.Duration
	process *process.Process
	client  *plugin.Client
	service pluginpb.PluginClient
}

// Start runs the program at path, which is never looked for on the PATH. The program is killed when ctx ends,
// or when this process does. Call Close in any case.
func Start(ctx context.Context, path string, o Options) (*Plugin, error) {
	p := &Plugin{Origin: sdk.Origin{Name: filepath.Base(path)}, timeout: cmp.Or(o.Timeout, DefaultTimeout)}
	if err := p.launch(ctx, path, o); err != nil {
		p.Close()
		return nil, err
	}
	if err := p.describe(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Plugin) describe() error {
	description, err := call(p, p.service.Describe, new(pluginpb.DescribeRequest))
	if err != nil {
		return err
	}
	const maxParts = 1000
	if count := len(description.GetParts()); count == 0 || count > maxParts {
		return p.blame(fmt.Errorf("it serves %d parts, and must serve from 1 to %d", count, maxParts))
	}
	var registry sdk.Registry
	for _, part := range description.GetParts() {
		entry, err := p.entry(part)
		if err == nil {
			err = registry.Add(entry)
		}
		if err != nil {
			return p.blame(err)
		}
	}
	p.Entries = registry.Entries()
	return nil
}

// Close ends the plugin, and every process that it started.
func (p *Plugin) Close() {
	if p.client == nil {
		return
	}
	const grace = 500 * time.Millisecond
	if p.service != nil {
		p.process.Dismiss()
		p.process.Ended(grace)
	}
	// The process goes first, because go-plugin would wait for ever on one that is frozen.
	p.process.Fail(process.ErrStopped)
	p.client.Kill()
}

// method is one call of the protocol.
type method[Request, Reply any] func(context.Context, *Request, ...grpc.CallOption) (*Reply, error)

func call[Request, Reply any](p *Plugin, method method[Request, Reply], request *Request) (*Reply, error) {
	defer p.limit("answer").Stop()
	alive := p.process.Alive()
	reply, err := method(alive, request, grpc.MaxCallRecvMsgSize(maxMessageSize))
	if err == nil {
		return reply, nil
	}
	refusal := status.Convert(err)
	if refusal.Code() == codes.Unavailable {
		p.process.Ended(time.Second) // A crash breaks the connection a moment before it is known.
	}
	switch message := wire.Printable(fmt.Sprintf("%.2000s", refusal.Message())); {
	case alive.Err() != nil:
		return nil, p.death()
	case refusal.Code() == codes.ResourceExhausted:
		return nil, p.blame(fmt.Errorf("a message is too large; both sides must allow %d MiB, and no more is sent: %s", maxMessageSize>>20, message))
	case refusal.Code() == codes.Unimplemented:
		return nil, p.blame(fmt.Errorf("it lacks a call of escell.proto: %s", message))
	default:
		return nil, p.blame(errors.New(message))
	}
}

// limit kills the plugin unless the timer is stopped in time.
func (p *Plugin) limit(action string) *time.Timer {
	return time.AfterFunc(p.timeout, func() {
		p.process.Fail(fmt.Errorf("it did not %s within %v and was stopped; if it is only slow, raise --plugin-timeout", action, p.timeout))
	})
}

// death explains why the process is gone.
func (p *Plugin) death() error {
	p.process.Ended(2 * time.Second)
	err := context.Cause(p.process.Alive())
	if _, exited := errors.AsType[process.Exit](err); exited && p.service == nil {
		err = fmt.Errorf("%w before its handshake, so it crashed or is not an escell plugin", err)
	}
	if words := p.process.Output.LastWords(); words != "" {
		err = fmt.Errorf("%w; its last output was:\n%s", err, words)
	}
	return p.blame(err)
}

func (p *Plugin) blame(err error) error { return &sdk.PluginError{Plugin: p.Name, Err: err} }
