package widget

// ScrollKeys are those of a pager, for a text that has height rows in sight. step moves by a line, and turn by more.
func ScrollKeys(height int, step, turn func(rows int)) []Action {
	page := max(height-1, 1)
	half := max(height/2, 1)
	return []Action{
		Key("down", "down", func() { step(1) }).Or("j").Unlisted(),
		Key("up", "up", func() { step(-1) }).Or("k").Unlisted(),
		Key(" ", "a page down", func() { turn(page) }).Or("pgdown", "ctrl+f").Unlisted(),
		Key("pgup", "a page up", func() { turn(-page) }).Or("ctrl+b").Unlisted(),
		Key("ctrl+d", "half a page down", func() { turn(half) }).Unlisted(),
		Key("ctrl+u", "half a page up", func() { turn(-half) }).Unlisted(),
	}
}
