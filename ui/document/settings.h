#pragma once

// What the window remembers between runs.

#include <QByteArray>
#include <QStringList>

#include "core/eval/verdict.h"
#include "ui/theme/theme.h"

namespace hloscope {

ThemeChoice SavedTheme();
void SaveTheme(ThemeChoice choice);

// The limits on live memory, on loop trips and on the work of a check. The rest is at its defaults.
CheckOptions EvaluationLimits();
void SaveEvaluationLimits(const CheckOptions& limits);

// The program that the user last previewed.
QString SavedCommand();
void SaveCommand(const QString& command);

// The Python that has JAX. Empty if the user has chosen none.
QString SavedPython();
void SavePython(const QString& python);

QStringList RecentFiles();  // Newest first.
void NoteRecentFile(const QString& path);

// The sizes of the window and of its parts, as Qt saves them.
QByteArray SavedArrangement(const char* part);
void SaveArrangement(const char* part, const QByteArray& state);

}  // namespace hloscope
