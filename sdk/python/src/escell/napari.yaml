name: escell
display_name: escell
contributions:
  commands:
    - id: escell.widget
      title: Label cells
      python_name: escell._napari.widget:LabelCells
    - id: escell.sample
      title: Simulated colon
      python_name: escell._napari.sample:layers
  widgets:
    - command: escell.widget
      display_name: Label cells
  sample_data:
    - command: escell.sample
      key: colon
      display_name: Simulated colon
