package escell;

/** An entry of a model's lexicon. The phenotype is empty if it names none. */
public final class Word {
    public final String word, phenotype, gloss;

    Word(String word, String phenotype, String gloss) {
        this.word = word;
        this.phenotype = phenotype;
        this.gloss = gloss;
    }
}
