// Package conformance checks that senders, receivers and games keep the SDK's contract. It is what
// `escell plugin check` runs, and [Test] runs it from an author's own tests.
//
// Each part plays with built-in partners in the first simulated world that suits it: cells named by one symbol,
// by a sequence, among context cells or for reconstruction; patches of an image; triplets; or attributes. It goes
// through these checks, up to the first that fails:
//
//   - shapes: its graph can be built, has the shapes that the game asks for, and joins its partners'.
//   - gradients: the loss is finite, and a gradient reaches every one of its weights. A receiver or a game
//     must also pass one on to the sender.
//   - seeding: the same seed gives the same weights, and a resumed training ends where an unbroken one does.
//   - beats chance: after a short training, the agents do clearly better than chance on held-out items. Where
//     chance is not known, the loss must fall by a quarter.
//   - exports: the agents, read back from their ONNX files, give the same answers.
package conformance
