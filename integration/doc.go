// Package integration tests the plumbline binary, as a process, against a real
// control plane and a real PostgreSQL. All of its tests share one of each.
package integration
