package java.util;

/**
 * A red-black index over one crowded chain of a HashMap, ordered by hash and then by key where keys compare. The chain
 * stays whole, in the order that the JDK iterates it: the root's node first, and a new node after its parent's.
 */
final class BucketTree<K, V> {
    private static final int LEFT = 0;
    private static final int RIGHT = 1;

    private Branch<K, V> root;
    private Branch<K, V> first;

    private static final class Branch<K, V> {
        final HashMap.Node<K, V> node;
        Branch<K, V> parent;
        Branch<K, V> left;
        Branch<K, V> right;
        boolean red = true;
        /** The neighbours in the chain. */
        Branch<K, V> before;
        Branch<K, V> after;

        Branch(HashMap.Node<K, V> node) {
            this.node = node;
        }

        Branch<K, V> child(int side) {
            return side == LEFT ? left : right;
        }

        void setChild(int side, Branch<K, V> child) {
            if (side == LEFT)
                left = child;
            else
                right = child;
            if (child != null)
                child.parent = this;
        }

        int side() {
            return parent.left == this ? LEFT : RIGHT;
        }
    }

    BucketTree(HashMap.Node<K, V> head) {
        Branch<K, V> last = null;
        for (HashMap.Node<K, V> node = head; node != null; node = node.next) {
            Branch<K, V> branch = new Branch<>(node);
            if (last == null)
                first = branch;
            else
                last.after = branch;
            branch.before = last;
            last = branch;
            attach(branch);
            balanceAdded(branch);
        }
        moveRootFirst();
    }

    HashMap.Node<K, V> head() {
        return first.node;
    }

    /** Tells whether the tree is so shallow that the bare chain will do. */
    boolean isSparse() {
        return root.right == null || root.left == null || root.left.left == null;
    }

    HashMap.Node<K, V> find(int hash, Object key) {
        Branch<K, V> branch = find(root, hash, key);
        return branch == null ? null : branch.node;
    }

    /** Returns the head of the chain, as remove does. */
    HashMap.Node<K, V> add(HashMap.Node<K, V> node) {
        Branch<K, V> branch = new Branch<>(node);
        attach(branch);
        join(branch, branch.parent.after);
        join(branch.parent, branch);
        balanceAdded(branch);
        moveRootFirst();
        return head();
    }

    HashMap.Node<K, V> remove(HashMap.Node<K, V> node, boolean mayReorder) {
        Branch<K, V> branch = find(root, node.hash, node.key);
        if (branch == null || branch.node != node) {
            // The program has changed the key since it was added.
            for (branch = first; branch.node != node;) branch = branch.after;
        }
        join(branch.before, branch.after);
        detach(branch);
        if (mayReorder)
            moveRootFirst();
        return head();
    }

    private static int compare(int hash, Object key, HashMap.Node<?, ?> node) {
        if (hash != node.hash)
            return hash < node.hash ? -1 : 1;
        if (!(key instanceof Comparable comparable) || node.key == null || key.getClass() != node.key.getClass())
            return 0;
        try {
            return comparable.compareTo(node.key);
        } catch (ClassCastException comparesWithAnotherClass) {
            return 0;
        }
    }

    private Branch<K, V> find(Branch<K, V> branch, int hash, Object key) {
        while (branch != null) {
            if (branch.node.hash == hash && Objects.equals(key, branch.node.key))
                return branch;
            int order = compare(hash, key, branch.node);
            Branch<K, V> found = order == 0 ? find(branch.right, hash, key) : null;
            if (found != null)
                return found;
            branch = order > 0 ? branch.right : branch.left;
        }
        return null;
    }

    /** Keeps keys of different classes apart, so that those of one class stay in their own order. */
    private static int breakTie(Object a, Object b) {
        return (a == null ? "" : a.getClass().getName()).compareTo(b == null ? "" : b.getClass().getName());
    }

    private void attach(Branch<K, V> added) {
        if (root == null) {
            root = added;
            return;
        }
        for (Branch<K, V> at = root;;) {
            int order = compare(added.node.hash, added.node.key, at.node);
            int side = (order != 0 ? order : breakTie(added.node.key, at.node.key)) > 0 ? RIGHT : LEFT;
            if (at.child(side) == null) {
                at.setChild(side, added);
                return;
            }
            at = at.child(side);
        }
    }

    private void join(Branch<K, V> before, Branch<K, V> after) {
        if (after != null)
            after.before = before;
        if (before == null) {
            first = after;
        } else {
            before.after = after;
            before.node.next = after == null ? null : after.node;
        }
    }

    private void moveRootFirst() {
        if (root == first)
            return;
        join(root.before, root.after);
        join(root, first);
        join(null, root);
    }

    private static boolean isRed(Branch<?, ?> branch) {
        return branch != null && branch.red;
    }

    private void substitute(Branch<K, V> old, Branch<K, V> replacement) {
        if (old.parent != null) {
            old.parent.setChild(old.side(), replacement);
            return;
        }
        root = replacement;
        if (replacement != null)
            replacement.parent = null;
    }

    /** Moves a branch down to the given side, and its other child up into its place. */
    private void rotate(Branch<K, V> branch, int side) {
        Branch<K, V> rising = branch.child(1 - side);
        substitute(branch, rising);
        branch.setChild(1 - side, rising.child(side));
        rising.setChild(side, branch);
    }

    private void balanceAdded(Branch<K, V> branch) {
        while (isRed(branch.parent) && branch.parent != root) {
            Branch<K, V> parent = branch.parent;
            Branch<K, V> grandparent = parent.parent;
            int side = parent.side();
            Branch<K, V> uncle = grandparent.child(1 - side);
            grandparent.red = true;
            if (isRed(uncle)) {
                parent.red = false;
                uncle.red = false;
                branch = grandparent;
                continue;
            }
            if (branch.side() != side)
                rotate(parent, side);
            grandparent.child(side).red = false;
            rotate(grandparent, 1 - side);
            break;
        }
        root.red = false;
    }

    private void detach(Branch<K, V> branch) {
        // A branch with two children gives its place to its successor, whose own place is then the one that goes.
        Branch<K, V> vacated = branch;
        if (branch.left != null && branch.right != null) {
            for (vacated = branch.right; vacated.left != null;) vacated = vacated.left;
        }
        Branch<K, V> child = vacated.left != null ? vacated.left : vacated.right;
        if (child != null)
            child.red = false;
        else if (!vacated.red)
            balanceShortened(vacated);
        substitute(vacated, child);
        if (vacated != branch) {
            substitute(branch, vacated);
            vacated.setChild(LEFT, branch.left);
            vacated.setChild(RIGHT, branch.right);
            vacated.red = branch.red;
        }
    }

    /** Restores equal black heights, given that paths through the branch are about to lose one. */
    private void balanceShortened(Branch<K, V> branch) {
        while (branch != root && !branch.red) {
            Branch<K, V> parent = branch.parent;
            int side = branch.side();
            int far = 1 - side;
            if (parent.child(far).red) {
                parent.child(far).red = false;
                parent.red = true;
                rotate(parent, side);
            }
            Branch<K, V> sibling = parent.child(far);
            if (!isRed(sibling.left) && !isRed(sibling.right)) {
                sibling.red = true;
                branch = parent;
                continue;
            }
            if (!isRed(sibling.child(far))) {
                rotate(sibling, far);
                sibling = parent.child(far);
            }
            sibling.red = parent.red;
            sibling.child(far).red = false;
            parent.red = false;
            rotate(parent, side);
            return;
        }
        branch.red = false;
    }
}
