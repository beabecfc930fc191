package oopvm;

import java.util.function.IntPredicate;
import java.util.regex.PatternSyntaxException;

/** Parses the common part of Java's regular expressions, and refuses the rest by name. */
final class RegexParser {
    private static final String CLASS_ESCAPES = "dswh";

    private final String source;
    private int position;
    private boolean ignoreCase;
    private boolean dotAll;
    private boolean multiline;
    /** The product of the largest counts of the quantifiers in a look-behind, which bounds how far it reaches. */
    private long stretch = 1;
    /** Counts what can match in several ways, or in a way that depends on an earlier repetition. */
    private int choices;
    /** Includes group 0, the whole match. */
    int groupCount = 1;

    RegexParser(String source) {
        this.source = source;
    }

    Regex.Term parse() {
        Regex.Term term = alternatives();
        if (position < source.length())
            throw error("Unmatched closing ')'", position - 1);
        return term;
    }

    private PatternSyntaxException error(String description, int index) {
        return new PatternSyntaxException(description, source, index);
    }

    private boolean sees(String text) {
        return source.startsWith(text, position);
    }

    private boolean takes(String text) {
        if (!sees(text))
            return false;
        position += text.length();
        return true;
    }

    private int take(String missing) {
        if (position == source.length())
            throw error(missing, position - 1);
        int c = source.codePointAt(position);
        position += Character.charCount(c);
        return c;
    }

    private Regex.Term alternatives() {
        Regex.Term term = sequence();
        if (!takes("|"))
            return term;
        choices++;
        return Regex.either(term, alternatives());
    }

    private boolean endsSequence() {
        return position == source.length() || sees("|") || sees(")");
    }

    private Regex.Term sequence() {
        if (endsSequence())
            return anchor((text, at) -> true);
        Regex.Term term = quantified();
        return endsSequence() ? term : Regex.sequence(term, sequence());
    }

    private int number(int fallback) {
        int start = position;
        while (position < source.length() && Character.isDigit(source.charAt(position))) position++;
        return start == position ? fallback : Integer.parseInt(source.substring(start, position));
    }

    private Regex.Term quantified() {
        int earlierChoices = choices;
        Regex.Term term = atom();
        int min = 0;
        int max = Integer.MAX_VALUE;
        if (takes("+")) {
            min = 1;
        } else if (takes("?")) {
            max = 1;
        } else if (takes("{")) {
            min = number(-1);
            max = takes(",") ? number(max) : min;
            if (min < 0 || max < min || !takes("}"))
                throw error("Illegal repetition", position);
        } else if (!takes("*")) {
            return term;
        }
        stretch = Math.min(stretch * Math.max(max, 1), Integer.MAX_VALUE);
        boolean lazy = takes("?");
        Regex.Term repeated = lazy || choices > earlierChoices || term instanceof Regex.Single
                ? Regex.repeat(term, min, max, lazy)
                : Regex.repeatUnambiguous(term, min, max);
        if (min != max)
            choices++;
        return !lazy && takes("+") ? Regex.atomic(repeated) : repeated;
    }

    private interface Place {
        boolean holds(String text, int at);
    }

    private static Regex.Term anchor(Place place) {
        return (match, at, rest) -> place.holds(match.text, at) && rest.test(at);
    }

    private static boolean isLineEnd(int c) {
        return c == '\n' || c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029;
    }

    private static boolean beforeLineEnd(String text, int at) {
        return at == text.length() || isLineEnd(text.charAt(at)) && !text.startsWith("\r\n", at - 1);
    }

    private static boolean beforeLastLineEnd(String text, int at) {
        return beforeLineEnd(text, at) && text.length() - at <= (text.startsWith("\r\n", at) ? 2 : 1);
    }

    private static boolean afterLineEnd(String text, int at) {
        return at < text.length() && (at == 0 || isLineEnd(text.charAt(at - 1)) && !text.startsWith("\r\n", at - 1));
    }

    private static boolean isWordAt(String text, int at) {
        return at >= 0 && at < text.length() && (text.charAt(at) == '_' || Character.isLetterOrDigit(text.charAt(at)));
    }

    private Regex.Term atom() {
        if (takes("("))
            return group();
        if (takes("["))
            return new Regex.Single(bracket());
        if (takes("."))
            return new Regex.Single(dotAll ? c -> true : c -> !isLineEnd(c));
        if (multiline && takes("^"))
            return anchor(RegexParser::afterLineEnd);
        if (multiline && takes("$"))
            return anchor(RegexParser::beforeLineEnd);
        if (takes("^") || takes("\\A"))
            return anchor((text, at) -> at == 0);
        if (takes("$") || takes("\\Z"))
            return anchor(RegexParser::beforeLastLineEnd);
        if (takes("\\z"))
            return anchor((text, at) -> at == text.length());
        if (takes("\\b"))
            return anchor((text, at) -> isWordAt(text, at - 1) != isWordAt(text, at));
        if (takes("\\B"))
            return anchor((text, at) -> isWordAt(text, at - 1) == isWordAt(text, at));
        if (takes("\\R")) {
            choices++;
            return new RegexParser("\r\n|[\n-\r\u0085\u2028\u2029]").parse();
        }
        if (sees("*") || sees("+") || sees("?") || sees("{"))
            throw error("Dangling meta character '" + source.charAt(position) + "'", position);
        int reference = sees("\\") && position + 1 < source.length() ? source.charAt(position + 1) - '0' : 0;
        if (reference >= 1 && reference <= 9) {
            position += 2;
            choices++;
            return Regex.backReference(reference, ignoreCase);
        }
        IntPredicate set = classEscape();
        if (set != null)
            return new Regex.Single(set);
        int c = literal();
        return new Regex.Single(range(c, c));
    }

    private Regex.Term group() {
        if (takes("?:"))
            return groupBody();
        if (takes("?>"))
            return Regex.atomic(groupBody());
        if (takes("?="))
            return Regex.lookAhead(groupBody(), true);
        if (takes("?!"))
            return Regex.lookAhead(groupBody(), false);
        if (takes("?<=") || takes("?<!")) {
            boolean wanted = source.charAt(position - 1) == '=';
            int start = position;
            long outerStretch = stretch;
            stretch = 1;
            Regex.Term body = groupBody();
            int reach = (int) Math.min(stretch * 2 * (position - start), Integer.MAX_VALUE);
            stretch = outerStretch;
            return Regex.lookBehind(body, wanted, reach);
        }
        if (!takes("?")) {
            int number = groupCount++;
            return Regex.capture(groupBody(), number);
        }
        while (!takes(")")) {
            if (takes("i"))
                ignoreCase = true;
            else if (takes("s"))
                dotAll = true;
            else if (takes("m"))
                multiline = true;
            else
                throw error("Unknown or unsupported group or flag", position);
        }
        return anchor((text, at) -> true);
    }

    private Regex.Term groupBody() {
        boolean[] outerFlags = {ignoreCase, dotAll, multiline};
        Regex.Term body = alternatives();
        if (!takes(")"))
            throw error("Unclosed group", position);
        ignoreCase = outerFlags[0];
        dotAll = outerFlags[1];
        multiline = outerFlags[2];
        return body;
    }

    /** Parses a character class whose opening bracket has been taken. */
    private IntPredicate bracket() {
        boolean negated = takes("^");
        IntPredicate set = members();
        while (takes("&&")) set = set.and(members());
        position++;
        return negated ? set.negate() : set;
    }

    private IntPredicate members() {
        IntPredicate set = null;
        do {
            if (position == source.length())
                throw error("Unclosed character class", position - 1);
            IntPredicate member = takes("[") ? bracket() : classEscape();
            if (member == null) {
                int low = literal();
                int high = !sees("-]") && !sees("-[") && takes("-") ? literal() : low;
                if (high < low)
                    throw error("Illegal character range", position - 1);
                member = range(low, high);
            }
            set = set == null ? member : set.or(member);
        } while (!sees("]") && !sees("&&"));
        return set;
    }

    private IntPredicate range(int low, int high) {
        IntPredicate exact = c -> c >= low && c <= high;
        return ignoreCase ? c -> exact.test(c) || (c | 32) >= 'a' && (c | 32) <= 'z' && exact.test(c ^ 32) : exact;
    }

    /** Parses an escape that stands for a set, or returns null and takes nothing. */
    private IntPredicate classEscape() {
        if (!sees("\\") || position + 1 == source.length())
            return null;
        char letter = source.charAt(position + 1);
        char lower = Character.toLowerCase(letter);
        if (lower != 'p' && CLASS_ESCAPES.indexOf(lower) < 0)
            return null;
        position += 2;
        IntPredicate set = lower == 'p' ? property() : namedSet(String.valueOf(lower));
        return letter == lower ? set : set.negate();
    }

    private IntPredicate property() {
        if (!takes("{"))
            return namedSet(Character.toString(take("Illegal character family")));
        int start = position;
        while (take("Unclosed character family") != '}') continue;
        return namedSet(source.substring(start, position - 1));
    }

    private IntPredicate namedSet(String name) {
        switch (name) {
            case "d":
            case "Digit":
                return c -> c >= '0' && c <= '9';
            case "s":
            case "Space":
                return c -> c == ' ' || c >= '\t' && c <= '\r';
            case "w":
                return c -> c == '_' || c < 0x80 && Character.isLetterOrDigit(c);
            case "h":
                return c -> c == '\t' || c <= Character.MAX_VALUE && Character.isSpaceChar((char) c) && !isLineEnd(c);
            case "Blank":
                return c -> c == ' ' || c == '\t';
            case "Lower":
                return range('a', 'z');
            case "Upper":
                return range('A', 'Z');
            case "Alpha":
                return c -> c < 0x80 && Character.isLetter(c);
            case "Alnum":
                return c -> c < 0x80 && Character.isLetterOrDigit(c);
            case "Punct":
                return c -> c > ' ' && c < 0x7f && !Character.isLetterOrDigit(c);
            case "ASCII":
                return c -> c < 0x80;
            case "L":
                return Character::isLetter;
            case "Lu":
                return Character::isUpperCase;
            case "Ll":
                return Character::isLowerCase;
            case "Nd":
                return Character::isDigit;
            default:
                throw error("Unknown or unsupported character property name {" + name + "}", position - 1);
        }
    }

    private int literal() {
        if (!takes("\\"))
            return take("Unclosed character class");
        int c = take("Unescaped trailing backslash");
        int control = "tnrfae".indexOf(c);
        if (control >= 0)
            return "\t\n\r\f\007\033".charAt(control);
        if (c == 'x' || c == 'u') {
            int value = 0;
            for (int i = c == 'x' ? 2 : 4; i > 0; i--) {
                int digit = Character.digit(take("Illegal hexadecimal escape sequence"), 16);
                if (digit < 0)
                    throw error("Illegal hexadecimal escape sequence", position - 1);
                value = 16 * value + digit;
            }
            return value;
        }
        if (c < 0x80 && Character.isLetterOrDigit(c))
            throw error("Illegal/unsupported escape sequence", position - 1);
        return c;
    }
}
