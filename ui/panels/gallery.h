#pragma once

#include <QDialog>

#include "core/passes/examples.h"

namespace hloscope {

// The examples by topic, each with its lesson.
class Gallery final : public QDialog {
  Q_OBJECT

 public:
  explicit Gallery(QWidget* parent);

 signals:
  void chosen(const hloscope::Example& example);
};

}  // namespace hloscope
