
// The rest follows escell's Go package internal/stain, which explains each step and each constant.

class Mixture { String policy; String[] markers; boolean[] shapes, discrete; double[] cofactor, gain, offset, spread; Population[] populations }
class Population { int phenotype, cells; double[] mean, variance, nonzero }

/** Staining reads a slide's measurements, checks them and corrects them. */
@CompileStatic
class Staining {
    Description model
    List<String> names
    private Estimator found

    static boolean measured(double[] row) { Arrays.stream(row).anyMatch { double x -> Double.isFinite(x) } }

    double[][] read(List<Map<String, Number>> cells) {
        double[][] rows = new double[cells.size()][names.size()]
        for (int i = 0; i < rows.length; i++) for (int f = 0; f < names.size(); f++) {
            Number value = cells[i].get(names[f])
            rows[i][f] = value != null && Float.isFinite(value.floatValue()) ? value.doubleValue() : Double.NaN
        }
        rows
    }

    float[] corrected(double[][] rows) {
        int width = names.size()
        float[] values = new float[rows.length * width]
        for (int i = 0; i < values.length; i++) {
            int f = i % width
            double x = rows[Math.floorDiv(i, width)][f]
            values[i] = (float) (found?.changes(f) ? found.unscale(f, found.scale(f, x)) : x)
        }
        values
    }

    /** Returns a sentence on what it found, and throws if the slide cannot be classified. */
    String fit(List<Map<String, Number>> cells) {
        List<Map<String, Number>> some = cells
        for (int halvings = 1; some.size() > model.sampleSize; halvings++) {
            some = cells.indices.findAll { int i -> (i * 0x9e3779b9L & 0xffffffffL) >> (32 - halvings) == 0L }.collect { int i -> cells[i] }
        }
        double[][] raw = read(some).findAll { double[] row -> measured(row) } as double[][]
        if (raw.length < 20) return "The cells are too few to show their staining."
        if (model.mixture) found = Estimator.best(model.mixture, raw)
        String remedy = "Set asIs = true at the top of this script to classify it all the same."
        if (found?.dead()) throw new IllegalArgumentException("The markers ${found.dead()} are empty or constant, so their cell types would vanish. $remedy")
        List<Double> factors = []
        for (int f in names.indices) {
            List<Double> sizes = raw.collect { double[] row -> Math.abs(row[f]) }.findAll { double x -> x > 0d && !Double.isNaN(x) }.sort()
            if (sizes && model.typical[f] > 0d) factors << sizes[(int) (0.75d * sizes.size())] / model.typical[f]
        }
        double factor = factors ? factors.sort()[factors.size() >> 1] : 1d
        if (Math.abs(Math.log(factor)) > Math.log(7d) && !(found?.agreed && model.mixture.policy != "never")) {
            throw new IllegalArgumentException(String.format("The measurements are about %.2g times the training cells', and no correction fits. $remedy", factor))
        }
        List<String> changed = names.indices.findAll { int f -> found?.changes(f) }.collect { int f -> model.mixture.markers[f] }.unique()
        changed ? "Corrected the staining of ${changed.join(', ')}.".toString() : "The staining is left as it is."
    }
}

/** Estimator compares some cells with the training populations. Its matrices are indexed by population, then by feature. */
@CompileStatic
class Estimator {
    Mixture m
    double[][] raw, counts, differences, variances, weights
    int width, k, only
    double[] gain, stretch, shift, errors, shares, masses
    double heterogeneity, dispersion, likelihood
    boolean agreed

    /** With only at 0 or above, all the cells are of that class. */
    Estimator(Mixture mixture, double[][] cells, int sole = -1, double[] start = null) {
        m = mixture; raw = cells; only = sole; width = m.markers.length; k = m.populations.length
        gain = start == null ? new double[width] : Arrays.copyOf(start, width)
        stretch = new double[width]; shift = new double[width]; errors = new double[width]
        shares = m.populations*.cells as double[]
    }

    static Estimator best(Mixture m, double[][] raw) {
        Estimator e = new Estimator(m, raw).fitGains(false)
        double[] start = e.familiar() ? null : e.roughGains()
        if (start != null) {
            Estimator second = new Estimator(m, raw, -1, start).fitGains(false)
            if (second.logLikelihood() > e.logLikelihood() && second.familiar()) e = second
        }
        int sole = e.restained() ? e.soleClass() : -1
        if (sole >= 0) e = new Estimator(m, raw, sole).fitGains(false).ifFamiliar() ?: e
        if (e.familiar() && e.restained()) e = new Estimator(m, raw, e.only, e.gain).fitGains(true).ifFamiliar() ?: e
        e.agreed = e.familiar()
        boolean keep = e.agreed && e.restained() && m.policy != "never" && e.logLikelihood() > new Estimator(m, raw, e.only).logLikelihood()
        for (int f in 0..<e.width) if (!(keep && Math.abs(e.gain[f]) > Math.max(e.limit(f) / 2d, 0.03d))) e.gain[f] = 0d
        if (!e.agreed && m.policy in ["always", "outlying"]) e.fitStretches()
        e
    }

    static double asinh(double x) { Math.copySign(Math.log(Math.abs(x) + Math.sqrt(x * x + 1d)), x) }
    static double clamp(double x, double limit) { Math.min(Math.max(x, -limit), limit) }
    double scale(int f, double x) { (asinh(x * Math.exp(gain[f]) / m.cofactor[f]) * m.gain[f] + m.offset[f]) * Math.exp(stretch[f]) + shift[f] }
    double unscale(int f, double x) { m.cofactor[f] * Math.sinh((x - m.offset[f]) / m.gain[f]) }
    double mean(int j, int f) { m.populations[j].mean[f] }
    boolean changes(int f) { (gain[f] != 0d || stretch[f] != 0d || shift[f] != 0d) && m.gain[f] > 0d && !m.discrete[f] }
    boolean familiar() { heterogeneity < 0.005d && Math.abs(Math.log(dispersion)) < Math.log(1.6d) }
    Estimator ifFamiliar() { familiar() ? this : null }
    double spread(int f) { m.policy != "always" && m.spread != null ? 2d * m.spread[f] : 0d }
    double limit(int f) { Math.max(3.5d * errors[f], raw.length < 500 ? spread(f) / m.gain[f] : 0d) }
    double[][] few(int n) { raw.length <= n ? raw : (0..<n).collect { int i -> raw[Math.floorDiv(i * raw.length, n)] } as double[][] }

    boolean restained() {
        double large = m.policy == "gain-only" && m.spread != null ? 0.45d : Math.max(0.15d, 2d / Math.sqrt(raw.length))
        (0..<width).any { int f -> Math.abs(gain[f]) > Math.max(Math.max(limit(f), large), vague(f)) }
    }

    double vague(int f) {
        double zeros = 0d, total = 0d
        for (Population p in m.populations) { zeros += p.cells * (1d - p.nonzero[f]); total += p.cells }
        1.2d * Math.pow(zeros / total, 4d)
    }

    static Mat matrix(int rows, double[] values) { new Mat(values.length, 1, opencv_core.CV_64F, new DoublePointer(values)).reshape(1, rows) }
    static Mat product(Mat a, Mat b, int flags) { Mat c = new Mat(); opencv_core.gemm(a, b, 1d, new Mat(), 0d, c, flags); c }
    static double[] valuesOf(Mat a) { double[] values = new double[(int) a.total()]; ((DoubleBuffer) a.createBuffer()).get(values); values }

    /** The E step, in OpenCV's matrices. If tied, the populations of a class keep their proportions. */
    void compare(boolean tied, int shareSteps) {
        int n = raw.length, span = 3 * width
        // A cell's terms are x, 1 and x * x for each feature that it has.
        DoubleBuffer cellTerms = DoubleBuffer.allocate(n * span), coefficients = DoubleBuffer.allocate(k * span)
        for (double[] row : raw) for (int f = 0; f < width; f++) {
            double x = clamp(scale(f, row[f]), 30d)
            if (Double.isNaN(x)) cellTerms.put(0d).put(0d).put(0d) else cellTerms.put(x).put(1d).put(x * x)
        }
        for (Population p : m.populations) for (int f = 0; f < width; f++) {
            double precision = 1d / p.variance[f], excluded = only >= 0 && p.phenotype != only ? 1e9d : 0d
            coefficients.put(p.mean[f] * precision).put((Math.log(precision) - p.mean[f] * p.mean[f] * precision) / 2d - excluded).put(-precision / 2d)
        }
        double[] used = null, sums = null
        try (PointerScope scope = new PointerScope()) {
            Mat terms = matrix(n, cellTerms.array()), odds = product(terms, matrix(k, coefficients.array()), opencv_core.GEMM_2_T)
            Mat tops = new Mat(), inverses = new Mat()
            opencv_core.reduce(odds, tops, 1, opencv_core.REDUCE_MAX)
            opencv_core.subtract(odds, opencv_core.repeat(tops, 1, k), odds)
            opencv_core.exp(opencv_core.max(odds, Math.log(1e-20d)).asMat(), odds)
            for (int step = 0; step < shareSteps; step++) {
                used = shares
                opencv_core.divide(1d, product(odds, matrix(k, used), 0), inverses)
                masses = valuesOf(product(odds, inverses, opencv_core.GEMM_1_T).mul(matrix(k, used)).asMat())
                shares = sharesOf(tied)
            }
            likelihood = Arrays.stream(valuesOf(tops)).sum() - Arrays.stream(valuesOf(inverses)).map { double x -> Math.log(x) }.sum()
            sums = valuesOf(product(odds.mul(opencv_core.repeat(inverses, 1, k)).asMat(), terms, opencv_core.GEMM_1_T))
        }
        double[] ratios = new double[width]
        counts = new double[k][width]; differences = new double[k][width]
        for (int j = 0; j < k; j++) for (int f = 0; f < width; f++) {
            int at = j * span + 3 * f
            double sum = used[j] * sums[at], count = used[j] * sums[at + 1] + 1e-6d, squares = used[j] * sums[at + 2], centre = mean(j, f)
            counts[j][f] = count; differences[j][f] = sum / count - centre
            ratios[f] += (squares - 2d * centre * sum + count * (centre * centre + 0.05d)) / m.populations[j].variance[f]
        }
        Arrays.sort(ratios)
        dispersion = ratios[width >> 1] / n
    }

    double[] sharesOf(boolean tied) {
        double[] found = new double[256], trained = new double[256], next = new double[k]
        for (int j = 0; j < k; j++) { found[m.populations[j].phenotype] += masses[j]; trained[m.populations[j].phenotype] += m.populations[j].cells }
        for (int j = 0; j < k; j++) {
            Population p = m.populations[j]
            next[j] = (tied ? found[p.phenotype] * p.cells / trained[p.phenotype] : masses[j]) + 0.01d
        }
        next
    }

    /** A robust meta-regression of the differences. Each call of fit returns its residuals. A weight of 0 marks no observation. */
    void regress(Closure<double[][]> fit) {
        variances = new double[k][width]; weights = new double[k][width]
        for (int j = 0; j < k; j++) for (int f = 0; f < width; f++) {
            variances[j][f] = m.populations[j].variance[f] * (1d / counts[j][f] + 1d / m.populations[j].cells + 0.02d)
            if (counts[j][f] > 0.5d && m.gain[f] > 0d) weights[j][f] = 1d / (variances[j][f] + heterogeneity)
        }
        for (int round = 0; round < 4; round++) {
            double[][] r = fit()
            double excess = 0d, total = 1e-12d
            for (int j = 0; j < k; j++) for (int f = 0; f < width; f++) if (weights[j][f] > 0d) {
                double w = 1d / (variances[j][f] + heterogeneity), square = r[j][f] * r[j][f]
                excess += w * w * (9d * square / (8d + square * w) - variances[j][f]); total += w * w
            }
            heterogeneity = Math.max(excess / total, 0d)
            for (int j = 0; j < k; j++) for (int f = 0; f < width; f++) if (weights[j][f] > 0d) {
                weights[j][f] = 9d / (8d * (variances[j][f] + heterogeneity) + r[j][f] * r[j][f])
            }
        }
        fit()
    }

    double[][] solveGains(int[] groups, double[] steps, double[] errs) {
        double[] sums = new double[width], information = new double[width], sizes = new double[width]
        double[][] slopes = new double[k][width], residuals = new double[k][width]
        for (int f = 0; f < width; f++) {
            sizes[groups[f]] += 1d
            for (int j = 0; j < k; j++) if (weights[j][f] > 0d) {
                double slope = slopes[j][f] = m.gain[f] * Math.tanh((mean(j, f) - m.offset[f]) / m.gain[f])
                sums[groups[f]] += weights[j][f] * slope * differences[j][f]; information[groups[f]] += weights[j][f] * slope * slope
            }
        }
        for (int f = 0; f < width; f++) {
            steps[f] = sums[groups[f]] / (information[groups[f]] + 1d); errs[f] = Math.sqrt(sizes[groups[f]] / (information[groups[f]] + 1d))
            for (int j = 0; j < k; j++) residuals[j][f] = differences[j][f] - steps[f] * slopes[j][f]
        }
        residuals
    }

    Estimator fitGains(boolean tied) {
        int[] groups = m.markers.collect { String marker -> m.markers.toList().indexOf(marker) } as int[]
        double[] steps = new double[width], errs = new double[width]
        for (int step = 0; step < 16; step++) {
            compare(tied, 3)
            regress { solveGains(groups, steps, errors) }
            for (int f in 0..<width) gain[f] -= clamp(1.3d * steps[f], 0.7d)
            if ((0..<width).any { int f -> Math.abs(steps[f]) > Math.max(0.005d, errors[f] / 5d) }) continue
            // A column that does not follow the others of its marker breaks up their group.
            solveGains((0..<width) as int[], steps, errs)
            Set<Integer> broken = (0..<width).findAll { int f -> Math.abs(steps[f]) > Math.max(0.15d, 5d * errs[f]) }.collect { int f -> groups[f] }.toSet()
            List<Integer> freed = (0..<width).findAll { int f -> groups[f] != f && groups[f] in broken }.toList()
            if (!freed) break
            for (int f in freed) groups[f] = f
        }
        this
    }

    /** Fits a shift and a stretch to each feature, and drops those that lack evidence. */
    void fitStretches() {
        double[] centre = new double[width], level = new double[width], slope = new double[width], firstMasses = masses
        shares = m.populations*.cells as double[]
        for (int step = 0; step < 10; step++) {
            compare(true, 3)
            regress { fitLines(centre, level, slope) }
            for (int f in 0..<width) {
                slope[f] = clamp(slope[f], 0.3d)
                stretch[f] -= slope[f]; shift[f] = (shift[f] - centre[f] - level[f]) * Math.exp(-slope[f]) + centre[f]
            }
            if ((0..<width).every { int f -> Math.abs(level[f]) + Math.abs(slope[f]) <= 0.01d }) break
        }
        for (int f in 0..<width) {
            double moved = 0d, left = 0d, total = 1e-9d
            for (int j = 0; j < k; j++) if (weights[j][f] > 0d) {
                double distance = mean(j, f) - (mean(j, f) - shift[f]) * Math.exp(-stretch[f]), w = 1d / (variances[j][f] + heterogeneity)
                moved += w * distance * distance; left += w * (differences[j][f] * differences[j][f] - variances[j][f]); total += w
            }
            boolean inStep = moved / (moved + Math.max(left, 1e-9d)) > (m.policy == "always" ? 0.2d : 0.5d)
            if (m.shapes[f] || !(Math.sqrt(moved) > 3.5d && inStep && Math.sqrt(moved / total) > Math.max(0.05d, spread(f)))) stretch[f] = shift[f] = 0d
        }
        masses = firstMasses
    }

    double[][] fitLines(double[] centre, double[] level, double[] slope) {
        double[][] residuals = new double[k][width]
        for (int f = 0; f < width; f++) {
            double total = 1e-9d, means = 0d, levels = 0d, variance = 10d, covariance = 10d * stretch[f]
            for (int j = 0; j < k; j++) { total += weights[j][f]; means += weights[j][f] * mean(j, f); levels += weights[j][f] * differences[j][f] }
            centre[f] = means / total; level[f] = levels / total
            for (int j = 0; j < k; j++) {
                double away = mean(j, f) - centre[f]
                variance += weights[j][f] * away * away; covariance += weights[j][f] * away * differences[j][f]
            }
            slope[f] = covariance / variance
            for (int j = 0; j < k; j++) residuals[j][f] = differences[j][f] - level[f] - slope[f] * (mean(j, f) - centre[f])
        }
        residuals
    }

    double logLikelihood() {
        compare(false, 8)
        double sum = likelihood
        for (double[] row : raw) for (int f = 0; f < width; f++) {
            double x = row[f] * Math.exp(gain[f]) / m.cofactor[f]
            if (x != 0d && !Double.isNaN(x)) sum += gain[f] - Math.log1p(x * x) / 2d
        }
        sum / raw.length
    }

    double logPosterior() { logLikelihood() - 5d * Arrays.stream(gain).map { double g -> g * g }.sum() }

    /** Returns the one class that the cells are of, if the gains took it for others, or -1. */
    int soleClass() {
        double[][] some = few(128)
        Map<Estimator, Double> scores = m.populations*.phenotype.unique().collectEntries { int c ->
            Estimator alone = new Estimator(m, some, c).fitGains(false)
            [alone, alone.logPosterior()]
        }
        Estimator best = scores.max { it.value }.key
        double share = (0..<k).sum { int j -> m.populations[j].phenotype == best.only ? masses[j] / raw.length : 0d } as double
        share > 0.85d || [gain, best.gain].any { double[] g -> new Estimator(m, some, -1, g).logPosterior() - scores[best] > 0.15d * width } ? -1 : best.only
    }

    /** Returns a second start for cells in other units, or null if they are not far off. */
    double[] roughGains() {
        Estimator e = new Estimator(m, few(256))
        for (int f = 0; f < width; f++) {
            double wanted = 0d, total = 0d
            for (Population p : m.populations) {
                total += p.cells; wanted += p.cells * Math.max(Math.abs(p.mean[f] - m.offset[f]), p.nonzero[f] * Math.sqrt(p.variance[f]) / 2d)
            }
            for (double step = 10d; step > 0.004d; step /= 2d) {
                double excess = 0d
                for (double[] row : e.raw) if (!Double.isNaN(row[f])) excess += Math.abs(clamp(e.scale(f, row[f]), 30d) - m.offset[f]) - wanted / total
                e.gain[f] -= Math.copySign(step, excess)
            }
        }
        List<Double> gains = e.gain.collect { double g -> Math.abs(g) < 19d ? g : 0d }
        double median = gains.toSorted()[width >> 1], common = Math.abs(median) < Math.log(3d) ? 0d : median
        gains = gains.collect { double g -> Math.abs(g - common) > Math.log(20d) ? g : common }
        gains.any() ? gains as double[] : null
    }

    /** Returns the constant markers of which these cells' classes would have given many values. */
    List<String> dead() {
        (0..<width).groupBy { int f -> m.markers[f] }.findAll { String marker, List<Integer> columns ->
            columns.every { int f -> raw.collect { double[] row -> row[f] }.findAll { double x -> !Double.isNaN(x) }.toSet().size() < 2 } &&
                columns.any { int f -> !m.shapes[f] && !m.discrete[f] && ((0..<k).sum { int j -> masses[j] * m.populations[j].nonzero[f] } as double) >= 15d }
        }.keySet().toList()
    }
}
