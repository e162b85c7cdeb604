package patterns

// Starter is code that a pipeline can start with. Once it is written, it is the user's.
type Starter struct {
	Name, About string
	// Folder holds the code in this repository. All of its files are copied.
	Folder string
	// PythonFolder holds the same in Python. It is empty if there is none.
	PythonFolder string
	// Given are the settings that suit the code. The user's own flags win over them.
	Given Given
	// StoresResults means that the code fails in a pipeline with no output.
	StoresResults bool
	// Stack has statements for stack.go. ${FUNCTION} is the function that runs the code.
	// ${ID} starts construct ids and ends variables' names, so that two pipelines can have the starter.
	Stack string
	// StackImports are the packages that Stack needs.
	StackImports []string
}

// FindStarter returns the starter of that name, or nil.
func FindStarter(name string) *Starter {
	return find(Starters, func(s *Starter) bool { return s.Name == name })
}

func starterChoices() []Choice {
	var choices []Choice
	for _, starter := range Starters {
		choices = append(choices, Choice{starter.Name, starter.About})
	}
	return choices
}

func bindStarter(a *Answers) binding {
	parse := func(name string) (*Starter, error) { return FindStarter(name), nil }
	return scalar(&a.Starter, parse, func(starter *Starter) string {
		if starter == nil {
			return ""
		}
		return starter.Name
	})
}
