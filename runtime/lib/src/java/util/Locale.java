package java.util;

/** Exists so that programs can ask for the root locale's formats, which are the only ones there are. */
public final class Locale {
    public static final Locale ROOT = new Locale("");
    public static final Locale ENGLISH = new Locale("en");
    public static final Locale US = new Locale("en_US");

    private final String name;

    private Locale(String name) {
        this.name = name;
    }

    public static Locale getDefault() {
        return US;
    }

    public static void setDefault(Locale locale) {
        Objects.requireNonNull(locale);
    }

    public String toString() {
        return name;
    }
}
