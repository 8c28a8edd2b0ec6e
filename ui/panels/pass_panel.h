#pragma once

#include <string>
#include <vector>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// Our passes, each with the number of rewrites that it would make, and then XLA's. Choosing one
// previews it; with Ctrl, it joins the chain that is being previewed.
class PassPanel final : public QWidget {
 public:
  explicit PassPanel(Workspace& workspace);

 private:
  void Refresh();
  void AddRow(std::vector<Row>& rows, const std::string& pass, Row row);
  void AddOurs(std::vector<Row>& rows);
  void AddXlas(std::vector<Row>& rows);
  void Highlight(const std::string& pass, bool scroll);
  void ShowPreviewedPass();
  void Choose(int row, Qt::KeyboardModifiers modifiers);
  std::vector<std::string> Chain() const;

  Workspace& workspace_;
  QLineEdit* filter_;
  RowList* list_;
  QWidget* comparing_ = new QWidget;
  std::vector<std::string> passes_;  // By row; empty for a heading.
};

}  // namespace hloscope
