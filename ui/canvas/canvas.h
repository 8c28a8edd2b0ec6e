#pragma once

#include <cstdint>
#include <optional>

#include <QPainter>
#include <QTimer>
#include <absl/status/status.h>

#include "core/picture/section_stack.h"
#include "core/picture/styled_box.h"
#include "ui/canvas/export.h"
#include "ui/canvas/graph_view.h"
#include "ui/canvas/minimap.h"
#include "ui/canvas/painter_surface.h"
#include "ui/canvas/panes.h"
#include "ui/canvas/section_loader.h"
#include "ui/canvas/viewport.h"

namespace hloscope {

// What a GraphView shows and where it looks. The widget itself only turns events into calls here.
//
// Requests to look somewhere stay pending until the section that they need is laid out; after
// every change, Settle applies those that it can and asks for the next layout. The picture before
// stays on screen, inert, until the next is ready, so that nothing flashes.
class Canvas {
 public:
  // What is under a point of the widget.
  struct Target {
    InstructionRef instruction;
    Hit hit;
  };

  explicit Canvas(GraphView& view);

  const Subject& subject() const { return subject_; }
  void Show(Subject subject);
  void SetHeld(bool held);
  void ToggleOpened(InstructionRef instruction);
  // Null unless it is in the picture.
  const HloInstruction* Find(InstructionRef instruction) const;
  ExportRequest ToExport(std::filesystem::path path) const;
  // Tries again if a layout has failed, and tells whether one had.
  bool Retry();

  std::optional<InstructionRef> selection() const { return selection_; }
  void SetSelection(std::optional<InstructionRef> instruction);
  void SetHovered(int32_t vertex);
  void SetMarks(Marks marks);
  void SetDiffStyle(GraphView::DiffStyle style);
  void SetLegendVisible(bool visible);
  void Restyle();

  GraphView::Camera camera() const;
  void RestoreCamera(const GraphView::Camera& camera);
  void Reveal(InstructionRef instruction);
  void Fit();
  void Pan(Point pixels);
  void ZoomAt(Point position, double factor);
  // About the selection if that is in view, and else the middle.
  void GlideToZoom(double zoom);
  double destination_zoom() const { return viewport_.destination().zoom; }
  void Resized();

  std::optional<Target> TargetAt(Point position) const;
  std::optional<Point> PositionOf(InstructionRef instruction) const;
  // If sections are shown as cards, goes into the one at that point and gives true.
  bool EnterCardAt(Point position);
  bool GrabMinimap(Point position) { return ready() && minimap_.Grab(position); }
  void DragMinimap(Point position);

  bool IsDrawn() const;
  const absl::Status& error() const { return error_; }
  void Paint(QPainter& painter);

 private:
  // Whether stack_ is of subject_, and has something on it.
  bool ready() const { return !loading_ && stack_ && stack_->section_count() > 0; }
  bool ShowsCards() const;
  bool OpensWhole() const;
  Point InPicture(Point position) const;
  DrawOptions DrawOptionsOf(int pane) const;
  int PaneOf(Side side) const { return side == Side::kAfter ? panes_.count - 1 : 0; }
  std::optional<Rect> RectOf(InstructionRef instruction) const;
  std::optional<InstructionRef> AnchorNear(Point point) const;

  void LoadSoon();
  void Load();
  void Divide();
  void Settle();
  // Each gives the section that must be laid out before it can be applied, if there is one.
  std::optional<int32_t> ApplyRestore();
  std::optional<int32_t> ApplyOpening();
  std::optional<int32_t> ApplyReveal();
  // The nearest to the middle that is not laid out, within so many pane heights of the view.
  std::optional<int32_t> MissingSection(double reach) const;
  void Accept(int32_t section, SectionLoader::Layout layout);
  Viewport::Pose Zoomed(const Viewport::Pose& pose, Point fixed, double zoom) const;
  // For what the user does: drops all pending requests.
  void MoveTo(Viewport::Pose pose, bool glide);

  void PaintPane(int pane, QPainter& painter);
  void PaintOverlays(QPainter& painter);

  GraphView& view_;
  const Fonts fonts_;
  const TextMeasurer measure_;
  Typesetter typesetter_;

  Subject subject_;
  std::optional<SectionStack> stack_;
  bool loading_ = false;
  bool is_held_ = false;
  bool load_is_queued_ = false;
  absl::Status error_;
  Marks marks_;
  std::optional<InstructionRef> selection_;
  int32_t hovered_ = kNoVertex;
  GraphView::DiffStyle diff_style_ = GraphView::DiffStyle::kSideBySide;
  bool legend_visible_ = false;

  Panes panes_;
  Viewport viewport_;
  Minimap minimap_;
  std::optional<GraphView::Camera> pending_restore_;
  std::optional<InstructionRef> pending_reveal_;
  bool pending_opening_ = false;
  bool pending_fit_ = false;
  std::optional<InstructionRef> opened_on_;  // Until the view moves. Resizing then opens anew.

  QTimer frame_timer_;
  QTimer notice_delay_;  // Runs until it is time to say that loading takes a while.
  SectionLoader loader_;
};

}  // namespace hloscope
