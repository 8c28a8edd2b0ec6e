#pragma once

// The questions that a menu asks before it acts. None blocks the event loop.

#include <functional>

#include "ui/window/main_window.h"

namespace hloscope {

// A line of text, which starts as `text`.
void AskForText(MainWindow& window, const QString& title, const QString& label, const QString& text,
                const std::function<void(const QString&)>& chosen);

void AskToOpen(MainWindow& window);
void AskToOpenFolder(MainWindow& window);
void AskToCompareFolder(MainWindow& window);
void AskToOpenProfile(MainWindow& window);
void AskToSave(MainWindow& window);
void AskToSaveTimeline(MainWindow& window);
void AskToSaveReproducer(MainWindow& window);
void AskToExportReport(MainWindow& window);
void AskToExportSteps(MainWindow& window);
void AskForCommand(MainWindow& window);
void AskToExtract(MainWindow& window);
void AskToExportPicture(MainWindow& window, GraphView& canvas);
void AskToExportMap(MainWindow& window, MapView& view);
void AskForInputs(MainWindow& window);
void AskForLimits(MainWindow& window);
void ShowAbout(MainWindow& window);

}  // namespace hloscope
