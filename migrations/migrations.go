// Package migrations embeds the database schema. Migrations only go forward,
// and one that has been released is never edited.
package migrations

import "embed"

// Files holds the migrations, named for goose.
//
//go:embed *.sql
var Files embed.FS
