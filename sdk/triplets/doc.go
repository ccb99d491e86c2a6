// Package triplets holds sets of knowledge triplets, and all that is known of them without a model: how they
// are split, numbered and ranked, and the axioms of an ontology.
//
// A triplet has three slots: subject, predicate and object. In a pharmacogenomic table they are the variation,
// the drug and the phenotype. A subject or an object may itself be a triplet. Letter case counts in a name.
//
// The package reads no files. Package tripletfile does, and package knowledge trains and uses models.
package triplets
