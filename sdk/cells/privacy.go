package cells

// MinDescribed is the fewest cells that any statistic in a model may describe. The mean of fewer would come close
// to the measurements of one cell, and models are shared.
const MinDescribed = 10
