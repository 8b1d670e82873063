package tui

import (
	"context"
	"errors"
)

// ScreenInfo is what tests need to know of a screen, so that they cover a new one by themselves.
type ScreenInfo struct {
	Name     string
	Sections []string
}

// Screens lists the screens in the order of their tabs.
func Screens() []ScreenInfo {
	var screens []ScreenInfo
	for _, s := range newHost(context.Background(), Options{}).nav.screens {
		info := ScreenInfo{Name: s.Name}
		for _, section := range s.Sections {
			info.Sections = append(info.Sections, section.Base().Name)
		}
		screens = append(screens, info)
	}
	return screens
}

// CheckKeys fails for each key that has two meanings in one section.
func CheckKeys() error {
	r := newRoot(newHost(context.Background(), Options{}))
	var clashes []error
	for i, s := range r.nav.screens {
		for j := range s.Sections {
			r.nav.show(i, j)
			keys := r.keyMap()
			for _, action := range keys.section {
				for _, key := range action.Keys {
					_, _, err := keys.find(key)
					clashes = append(clashes, err)
				}
			}
		}
	}
	return errors.Join(clashes...)
}
