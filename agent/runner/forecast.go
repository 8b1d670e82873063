package runner

import (
	"context"
	"maps"
	"path"
	"slices"

	"delta/agent/runner/landing"
	"delta/protocol"
)

// ForecastOnce is for a runner that is about to exit. A forecast only helps a reviewer, so its failure is let pass.
func (l *Lander) ForecastOnce(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, hurriedSaving)
	defer cancel()
	work, err := l.work(ctx, "", 0)
	if err == nil {
		_ = l.forecast(ctx, work)
	}
}

// forecast says of each change in review whether it would merge cleanly with the base and with the others that wait.
func (l *Lander) forecast(ctx context.Context, work protocol.LandingWork) error {
	if len(work.InReview) == 0 {
		return nil
	}
	tip, err := l.site.repository.KnownStart(ctx)
	if err != nil || l.forecasted == work.Version+tip {
		return err
	}
	waiting := slices.Concat(work.InReview, work.Accepted)
	files := map[int64][]string{}
	for _, change := range waiting {
		files[change.TaskNumber] = l.filesOf(ctx, change)
	}
	for _, change := range work.InReview {
		// Only changes that share a file can conflict, and trying every pair would take the square of their number.
		var rivals []landing.Change
		for _, other := range waiting {
			if other.TaskNumber != change.TaskNumber && overlap(files[change.TaskNumber], files[other.TaskNumber]) {
				rivals = append(rivals, l.site.forLanding(other))
			}
		}
		prospect, err := landing.Forecast(ctx, l.site.repository, l.site.forLanding(change), rivals)
		if err != nil {
			continue // its commits are not to be had here, so it shows as not tried
		}
		if err := l.storeForecast(ctx, change, prospect); err != nil {
			return err
		}
	}
	l.forecasted = work.Version + tip
	return ctx.Err()
}

// filesOf returns a change's paths in order, or none if its commits are not to be had.
func (l *Lander) filesOf(ctx context.Context, change protocol.Change) []string {
	if _, err := l.site.repository.Obtain(ctx, l.site.workOf(change, "")); err != nil {
		return nil
	}
	files, _ := l.site.repository.ChangedFiles(ctx, change.Base, change.Head)
	slices.Sort(files)
	return files
}

// overlap reports whether two sorted lists share a path, or one has a file where the other has a folder.
func overlap(a, b []string) bool { return reaches(a, b) || reaches(b, a) }

func reaches(paths, sorted []string) bool {
	for _, name := range paths {
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if _, found := slices.BinarySearch(sorted, name); found {
				return true
			}
		}
	}
	return false
}

func (l *Lander) storeForecast(ctx context.Context, change protocol.Change, prospect landing.Prospect) error {
	forecast := protocol.Forecast{Base: storableLines(prospect.Base)}
	for _, task := range slices.Sorted(maps.Keys(prospect.Others)) {
		forecast.Others = append(forecast.Others, protocol.RivalConflict{TaskNumber: task, Files: storableLines(prospect.Others[task])})
	}
	if change.Forecast != nil && change.Forecast.Words() == forecast.Words() {
		return nil
	}
	_, err := protocol.ChangesForecast.Call(ctx, l.site.patient, protocol.NewForecast{RunRef: runOf(change), Forecast: forecast})
	return err
}
