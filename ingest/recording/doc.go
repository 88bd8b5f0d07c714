// Package recording reads and writes the files of a laboratory experiment.
//
// One [Reader] streams every kind: CSV, oscilloscope exports, LabVIEW's .lvm and TDMS, .npy, WAV,
// raw binary, streamd's own recordings and feature tables, plain or gzipped, from a file or standard
// input. Memory does not grow with the file. [Reader.Report] says how each column was read.
// [ReadMarks] and [ReadStress] read the logs that label a recording, and a [Writer] writes
// CSV or streamd's own format.
package recording
