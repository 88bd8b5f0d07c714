// Package ingest turns chunks of raw samples into windows.
//
// [ParseMessage] reads a subject and its headers, [Chunk.Lane] picks one channel of an interleaved
// chunk, and a [Stream] puts that channel's chunks in order, keeps the newest samples in a ring
// and emits a [Window] at each multiple of its hop. The windows do not depend on how the samples
// were cut into chunks, on duplicates, or on reordering within [ReorderChunks].
//
// The package knows no transport and no clock: the time of receipt is passed in.
package ingest
