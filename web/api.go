package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"plumbline.dev/plumbline/internal/access"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/field"
	"plumbline.dev/plumbline/internal/problem"
	"plumbline.dev/plumbline/internal/resolve"
	"plumbline.dev/plumbline/store"
)

func (s *Server) listDrifts(c echo.Context, person *access.Person) error {
	filter, err := s.driftFilter(c, person, c.QueryParams())
	if err != nil {
		return err
	}
	page, next, err := s.drifts(c, filter)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, listOf(page, next, driftOf))
}

func (s *Server) getDrift(c echo.Context, person *access.Person) error {
	d, err := s.visibleDrift(c, person)
	if err != nil {
		return err
	}
	return s.sendDrift(c, d, nil)
}

func (s *Server) sendDrift(c echo.Context, d *store.Drift, result *resultJSON) (err error) {
	out := driftOf(d)
	out.Object, out.Decision = raw(wholeObject(d)), result
	if out.Timeline, err = s.timeline(c.Request().Context(), d); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, out)
}

func (s *Server) decide(action drift.Action) handler {
	return func(c echo.Context, person *access.Person) error {
		d, err := s.visibleDrift(c, person)
		if err != nil {
			return err
		}
		request, err := readDecision(c.Request().Body, action)
		if err != nil {
			return err
		}
		result, err := s.Resolver.Decide(c.Request().Context(), person, d, request)
		if err != nil {
			return err
		}
		if d, err = s.Store.Drift(c.Request().Context(), d.ID); err != nil {
			return err
		}
		return s.sendDrift(c, d, resultOf(request, result))
	}
}

// readDecision refuses unknown keys: a misspelled dryRun must not become a real write.
func readDecision(body io.Reader, action drift.Action) (resolve.Request, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return resolve.Request{}, err
	}
	var in struct {
		Version  json.Number  `json:"version"`
		Reason   string       `json:"reason"`
		Paths    []field.Path `json:"paths"`
		Until    string       `json:"until"`
		DryRun   bool         `json:"dryRun"`
		Recreate bool         `json:"recreate"`
		Confirm  bool         `json:"confirm"`
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&in); err == nil && decoder.More() {
		err = errors.New("text follows the object")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = errors.New(strings.TrimSpace(wrong.Field + " cannot be a JSON " + wrong.Value))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return resolve.Request{}, problem.New(problem.Invalid,
			"The body is not a decision: %.200s. Send a JSON object with version, and any of reason, paths, until, dryRun, recreate and confirm.",
			strings.TrimPrefix(err.Error(), "json: "))
	}
	request := resolve.Request{Action: action, Reason: in.Reason, Paths: in.Paths, DryRun: in.DryRun, Recreate: in.Recreate, Confirm: in.Confirm}
	if request.Version, err = in.Version.Int64(); err != nil {
		return request, problem.New(problem.Invalid, `The decision needs the version of the drift that you saw, as in {"version": "3"}.`)
	}
	if in.Until != "" {
		if request.Until, err = time.Parse(time.RFC3339, in.Until); err != nil {
			return request, problem.New(problem.Invalid, "until cannot be %.60q. Use an RFC 3339 time, such as 2030-01-31T09:00:00Z.", in.Until)
		}
	}
	return request, nil
}

func (s *Server) listResources(c echo.Context, person *access.Person) (err error) {
	ctx, q := c.Request().Context(), &query{Values: c.QueryParams()}
	filter, status := q.filter(), oneOf(q, "status", drift.InSync, drift.Drifted, drift.Converging, drift.Unread)
	if q.err != nil {
		return q.err
	}
	if filter.Visible, err = person.Visible(ctx, s.Store.ResourceScopes); err != nil {
		return err
	}
	rows, err := s.Store.Items(ctx, filter, status)
	if err != nil {
		return err
	}
	page, next := paginate(rows, filter, func(item store.Item) int64 { return item.ID })
	return c.JSON(http.StatusOK, listOf(page, next, itemOf))
}

func (s *Server) getResource(c echo.Context, person *access.Person) error {
	item, err := s.visibleItem(c, person)
	if err != nil {
		return err
	}
	ctx, q := c.Request().Context(), &query{Values: c.QueryParams()}
	revision := q.id("revision", "Use a number from 1 to the resource's revision.")
	if revision > int64(item.Revision) {
		q.invalid("There is no revision %d. The latest is %d.", revision, item.Revision)
	} else if revision != 0 {
		item.Revision = int(revision)
	}
	if q.err != nil {
		return q.err
	}
	intent, err := s.Store.Revision(ctx, item.ID, item.Revision)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // an unmanaged object has no revision
		return err
	}
	entries, err := s.Store.Entries(ctx, item.ID, 1, math.MaxInt32, maxTimeline)
	if err != nil {
		return err
	}
	out := itemOf(item)
	out.Intent, out.Timeline = raw(intent), listOf(entries, "", eventOf).Items
	return c.JSON(http.StatusOK, out)
}

func (s *Server) checkResource(c echo.Context, person *access.Person) error {
	item, err := s.visibleItem(c, person)
	if err != nil {
		return err
	}
	if err := s.Resolver.Check(c.Request().Context(), item.ID); err != nil {
		return err
	}
	if item, err = s.Store.Item(c.Request().Context(), item.ID); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, itemOf(item))
}
