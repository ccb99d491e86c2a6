package kernel

import "math"

// Update holds the settings of one optimiser step. Moments below 1e-30 are set to zero.
type Update struct {
	Rate      float32
	GradScale float32 // multiplies the gradient first
	Decay     float32 // decoupled: weights are multiplied by 1 - Rate*Decay
	// Beta1 and Beta2 are how much of the first and second moment a step keeps.
	Beta1, Beta2 float32
	Epsilon      float32
	// Correct1 and Correct2 are Adam's corrections at step t: 1/(1 - Beta^t).
	Correct1, Correct2 float32
}

// rates is an Update as the kernels use it.
type rates struct {
	scale, keep, step          float32
	beta1, rest1, beta2, rest2 float32
	epsilon                    float32
}

func (u Update) rates(step float32) rates {
	return rates{
		scale: u.GradScale, keep: 1 - u.Rate*u.Decay, step: step,
		beta1: u.Beta1, rest1: 1 - u.Beta1, beta2: u.Beta2, rest2: 1 - u.Beta2,
		epsilon: u.Epsilon,
	}
}

// Adam moves the weights w against the gradient g, and updates the moments m and v.
func Adam(w, g, m, v []float32, u Update) {
	// The second correction is moved out of the root, and so out of the loop.
	correct := root(u.Correct2)
	u.Epsilon /= correct
	if r := u.rates(u.Rate * u.Correct1 / correct); covers(g, w) && covers(m, w) && covers(v, w) {
		adam(&r, w, g, m, v)
	}
}

// Adagrad moves the weights w against the gradient g, and adds its square to v.
func Adagrad(w, g, v []float32, u Update) {
	if r := u.rates(u.Rate); covers(g, w) && covers(v, w) {
		adagrad(&r, w, g, v)
	}
}

// SGD moves the weights w against the gradient g, with momentum Beta1 held in m.
func SGD(w, g, m []float32, u Update) {
	if r := u.rates(u.Rate); covers(g, w) && covers(m, w) {
		sgd(&r, w, g, m)
	}
}

func root(v float32) float32 { return float32(math.Sqrt(float64(v))) }

func adamGo(r *rates, w, grad, m, v []float32) {
	for i := range w {
		d := grad[i] * r.scale
		m[i] = flush(m[i]*r.beta1 + d*r.rest1)
		v[i] = flush(v[i]*r.beta2 + d*r.rest2*d)
		w[i] = w[i]*r.keep - m[i]/(root(v[i])+r.epsilon)*r.step
	}
}

func adagradGo(r *rates, w, grad, v []float32) {
	for i := range w {
		d := grad[i] * r.scale
		v[i] = flush(v[i] + d*d)
		w[i] = w[i]*r.keep - d/(root(v[i])+r.epsilon)*r.step
	}
}

func sgdGo(r *rates, w, grad, m []float32) {
	for i := range w {
		m[i] = flush(m[i]*r.beta1 + grad[i]*r.scale)
		w[i] = w[i]*r.keep - m[i]*r.step
	}
}
