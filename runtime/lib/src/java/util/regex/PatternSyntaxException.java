package java.util.regex;

public class PatternSyntaxException extends IllegalArgumentException {
    private final String description;

    public PatternSyntaxException(String description, String regex, int index) {
        super(description + " near index " + index + "\n" + regex
                + (index < regex.length() ? "\n"
                                        + " ".repeat(Math.max(index, 0)) + "^"
                                          : ""));
        this.description = description;
    }

    public String getDescription() {
        return description;
    }
}
