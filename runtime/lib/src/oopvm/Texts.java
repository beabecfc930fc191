package oopvm;

import java.util.ArrayList;

/** String's longer algorithms, kept apart so that a program which needs none of them does not load them. */
public final class Texts {
    private static final String REGEX_SYNTAX = ".$|()[]{}^?*+\\";

    private Texts() {}

    public static String replace(String text, String target, String replacement) {
        int at = text.indexOf(target);
        if (at < 0)
            return text;
        StringBuilder result = new StringBuilder(text.length());
        int copied = 0;
        while (at >= 0) {
            result.append(text, copied, at).append(replacement);
            copied = at + target.length();
            at = at == text.length() ? -1 : text.indexOf(target, Math.max(copied, at + 1));
        }
        return result.append(text, copied, text.length()).toString();
    }

    public static String[] split(String text, String regex, int limit) {
        Regex pattern = isLiteral(regex) ? null : Regex.compile(regex);
        ArrayList<String> parts = new ArrayList<>();
        int partStart = 0;
        for (int from = 0; from <= text.length() && (limit <= 0 || parts.size() < limit - 1);) {
            int start;
            int end;
            if (pattern == null) {
                start = text.indexOf(regex, from);
                if (start < 0)
                    break;
                end = start + regex.length();
            } else {
                int[] groups = pattern.find(text, from);
                if (groups == null)
                    break;
                start = groups[0];
                end = groups[1];
            }
            if (end > 0)
                parts.add(text.substring(partStart, start));
            partStart = end;
            from = end > start ? end : end + 1;
        }
        if (partStart == 0)
            return new String[] {text};
        parts.add(text.substring(partStart));
        while (limit == 0 && !parts.isEmpty() && parts.getLast().isEmpty()) parts.removeLast();
        return parts.toArray(new String[parts.size()]);
    }

    private static boolean isLiteral(String regex) {
        for (int i = 0; i < regex.length(); i++) {
            if (REGEX_SYNTAX.indexOf(regex.charAt(i)) >= 0)
                return false;
        }
        return !regex.isEmpty();
    }

    public static String toUpperCase(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < 0x80) {
                result.append(c >= 'a' && c <= 'z' ? (char) (c - 32) : c);
            } else {
                int codePoint = text.codePointAt(i);
                int simple = Character.toUpperCase(codePoint);
                // A letter with no capital of its own, or a Greek one with an iota below, may turn into several.
                if (simple == codePoint && Character.isLowerCase(codePoint) || codePoint >> 8 == 0x1f)
                    result.append(VM.unicodeUpperText(codePoint));
                else
                    result.appendCodePoint(simple);
                i += Character.charCount(codePoint) - 1;
            }
        }
        return unchangedOr(text, result);
    }

    public static String toLowerCase(String text) {
        StringBuilder result = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < 0x80) {
                result.append(c >= 'A' && c <= 'Z' ? (char) (c + 32) : c);
            } else if (c == '\u03a3' && endsWord(text, i)) {
                result.append('\u03c2'); // The final form of sigma.
            } else if (c == '\u0130') {
                result.append("i\u0307"); // A dotted capital I keeps its dot.
            } else {
                int codePoint = text.codePointAt(i);
                result.appendCodePoint(Character.toLowerCase(codePoint));
                i += Character.charCount(codePoint) - 1;
            }
        }
        return unchangedOr(text, result);
    }

    private static boolean endsWord(String text, int index) {
        return index > 0 && Character.isLetter(text.charAt(index - 1))
                && (index + 1 == text.length() || !Character.isLetter(text.charAt(index + 1)));
    }

    private static String unchangedOr(String original, StringBuilder result) {
        String changed = result.toString();
        return changed.equals(original) ? original : changed;
    }

    public static String indent(String text, int columns) {
        String[] lines = split(text.replace("\r\n", "\n").replace('\r', '\n'), "\n", -1);
        int count = lines[lines.length - 1].isEmpty() ? lines.length - 1 : lines.length;
        StringBuilder result = new StringBuilder();
        for (int i = 0; i < count; i++) {
            String line = lines[i];
            if (columns >= 0)
                result.repeat(" ", columns).append(line);
            else
                result.append(
                        line.substring((int) Math.min(-(long) columns, line.length() - line.stripLeading().length())));
            result.append('\n');
        }
        return result.toString();
    }
}
