package resolve

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/field"
	"plumbline.dev/plumbline/internal/kube"
	"plumbline.dev/plumbline/internal/snapshot"
)

// handBack gives the fields that a revert wrote back to their authors. Left with
// Plumbline, they would make the author's next change to them a conflict. It takes
// a second patch, because the server reassigns whatever the first one changes.
func (op *operation) handBack(ctx context.Context, object *field.Value) error {
	for attempt := 1; ; attempt++ {
		entries := op.ownership(object)
		if entries == nil {
			return nil
		}
		_, err := op.person.Client.Send(ctx, op.ownershipPatch(object.Get("metadata", "resourceVersion").Text(), entries))
		if !apierrors.IsConflict(err) || attempt == attempts {
			return err
		}
		if object, err = op.person.Client.Get(ctx, op.drift.Resource); err != nil {
			return err
		}
	}
}

func (op *operation) ownershipPatch(version string, entries *field.Value) kube.Write {
	return kube.Patch(op.drift.Resource, version, field.Operation("replace", "/metadata/managedFields", entries))
}

func isEntry(manager, operation string) func(*field.Value) bool {
	return func(entry *field.Value) bool {
		return entry.Get("manager").Text() == manager && entry.Get("operation").Text() == operation && entry.Get("subresource") == nil
	}
}

// ownership returns an object's managedFields with Plumbline's entry shared out
// among the authors, or nil if there is nothing to hand back.
func (op *operation) ownership(object *field.Value) *field.Value {
	entries := slices.Clone(object.Get("metadata", "managedFields").Items())
	at := slices.IndexFunc(entries, isEntry(drift.OwnManager, "Update"))
	if at < 0 || op.request.Action != drift.Revert {
		return nil
	}
	ours := entries[at]
	entries = slices.Delete(entries, at, at+1)
	applied := op.record.State.Applied
	for _, manager := range slices.Sorted(maps.Keys(applied)) {
		share := asserted(ours.Get("fieldsV1"), applied[manager].Paths)
		operation := "Update"
		if applied[manager].ServerSide {
			operation = "Apply"
		}
		if i := slices.IndexFunc(entries, isEntry(manager, operation)); i >= 0 {
			entries[i] = entries[i].With(unite(entries[i].Get("fieldsV1"), share), "fieldsV1")
		} else if share.Len() > 0 {
			entries = append(entries, ours.With(field.String(manager), "manager").With(field.String(operation), "operation").With(share, "fieldsV1"))
		}
	}
	if len(entries) == 0 {
		return field.List(field.Object(nil)) // the server ignores an empty list; this is how to clear it
	}
	return field.List(entries...)
}

// asserted keeps the part of a fieldsV1 tree that an author's apply named.
func asserted(fields *field.Value, paths field.Set) *field.Value {
	return fields.Map(func(element string, under *field.Value) *field.Value {
		key, ok := snapshot.KeyOfElement(element)
		if !ok || paths[key] == nil {
			return nil
		}
		kept := asserted(under, paths[key])
		if strings.HasPrefix(element, "k:") && under.Get(".") != nil && kept.Len() > 0 {
			return kept.With(under.Get("."), ".") // the item itself, so that dropping it from the source prunes it
		}
		if kept.Len() == 0 && under.Len() > 0 {
			return nil
		}
		return kept
	})
}

// unite returns the union of two fieldsV1 trees, or the first if either is unreadable.
func unite(a, b *field.Value) *field.Value {
	var first, second fieldpath.Set
	if first.FromJSON(bytes.NewReader(a.JSON())) != nil || second.FromJSON(bytes.NewReader(b.JSON())) != nil {
		return a
	}
	encoded, err := first.Union(&second).ToJSON()
	if err != nil {
		return a
	}
	union, err := field.Parse(encoded)
	if err != nil {
		return a
	}
	return union
}
