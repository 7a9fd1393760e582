"""Linear SVMs, which keep w and never form a kernel value. Users import them from `separatrix.svm`."""
