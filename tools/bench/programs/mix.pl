# Typical script work: objects, closures, patterns, formatting, sorting and compiling.
# Usage: perl mix.pl SEED ROUNDS [ITEMS]
my ($state, $rounds, $item_count) = (@ARGV, 100);

sub draw { $state = $state * 48271 % 2147483647; return $state % $_[0] }
sub make_word { return join '', map { chr(97 + draw(26)) } 0 .. 2 + draw(7) }

sub make_expression {
    my ($depth) = @_;
    return draw(3) ? draw(100) : '$n' unless $depth;
    my $operator = qw(+ - * | ^) [ draw(5) ];
    return '(' . make_expression($depth - 1) . " $operator " . make_expression(draw($depth)) . ')';
}

package Item {
    sub new { my ($class, %fields) = @_; return bless {%fields}, $class }
    sub get_name { return $_[0]{name} }
    sub format_line { my $self = shift; return sprintf '%s=%.2f', $self->get_name, $self->{price} }
}

package TaggedItem {
    our @ISA = ('Item');

    sub format_line {
        my $self = shift;
        return $self->SUPER::format_line() . ' [' . join(',', @{ $self->{tags} }) . ']';
    }
}

sub make_item {
    my @fields = (name => make_word(), price => draw(10000) / 8);
    return Item->new(@fields) if draw(3);
    return TaggedItem->new(@fields, tags => [ map { make_word() } 0 .. draw(3) ]);
}

my $total = 0;
for (1 .. $rounds) {
    my @items = sort { $a->{price} <=> $b->{price} or $a->{name} cmp $b->{name} }
        map { make_item() } 1 .. $item_count;
    my $text = join "\n", map { $_->format_line } @items;
    my %groups;
    for my $line (split /\n/, $text) {
        my ($name, $price, $tags) = $line =~ /^(\w+)=(\d+\.\d+)(?: \[(.*)\])?$/ or die $line;
        push @{ $groups{ uc substr $name, 0, 1 } }, { price => $price, tags => [ split /,/, $tags ] };
    }
    for my $initial (sort keys %groups) {
        $total += $_->{price} + @{ $_->{tags} } for grep { $_->{price} > 90 } @{ $groups{$initial} };
    }
    $total += $text =~ s/([aeiou]+)(?=[st])/ucfirst reverse $1/ge;
    $total += ($text =~ tr/a-m/n-z/) + index $text, 'zz';
    $total += length $& while $text =~ /\b(?:no|on|zy|pq)\w*|\d{4}/gi;
    my $wide = "\x{3b1}" . substr $text, 0, 400;
    $total += length(uc $wide) + unpack '%32C*', pack '(nA4)*', map { (draw(999), $_) } sort keys %groups;
    for (1 .. 6) {
        my $function = eval 'sub { my $n = shift; die "odd\n" if $n % 7 == 0; ' . make_expression(4) . '}';
        $total += (eval { $function->($_) } // length $@) % 1000 for 1 .. 12;
    }
}
printf "%.2f\n", $total;
